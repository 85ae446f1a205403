"""What is known of each single-target benchmark. The rest of this package asks this table and names no benchmark."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

# Anyone may call a few sequences car1 or dog. It takes this many names, or the right number of attribute flags.
_LEAST_SEQUENCES, _LEAST_WITHOUT_ITS_FLAGS = 5, 20


class Benchmark(NamedTuple):
    """One benchmark as it is published. In a place, `{}` stands for the sequence's name, and `.txt` is left off."""

    name: str
    protocol: str | None
    """The protocol that is most likely to give its published figures."""
    sequences: str
    """A regular expression for the names of its sequences, in lower case."""
    share: float = 0.9
    """The share of a truth's names that must match. It is lower where the expression covers only typical names."""
    most: int | None = None
    """Its number of sequences, where a larger benchmark has taken over their names."""
    boxes: tuple[str, ...] = ()
    """What the box file in a sequence's own folder is called."""
    box_folder: str = ""
    """A folder of `<seq>.txt` that lies beside other folders of text."""
    absent: tuple[str, ...] = ()
    """Files with one flag a frame, where 1 means that the target is absent."""
    cover: tuple[str, ...] = ()
    """Files with one level a frame, where 0 means that the target is absent."""
    image_size: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    """Files with a sequence's attributes, as flags or by name."""
    attribute_names: str = ""
    """In the order of the flags."""
    prefix: str = ""
    """What pytracking puts before the names of its sequences."""

    @property
    def places(self) -> set[str]:
        return {*self.boxes, *self.absent, *self.cover, *self.image_size, *self.attributes}

    def fits(self, names: Sequence[str], attribute_flags: int) -> bool:
        if attribute_flags:
            is_possible = attribute_flags == len(self.attribute_names.split())
        else:
            is_possible = len(names) >= (_LEAST_WITHOUT_ITS_FLAGS if self.attribute_names else _LEAST_SEQUENCES)
        if not is_possible or len(names) > (self.most or len(names)):
            return False
        return sum(bool(re.fullmatch(self.sequences, name.lower())) for name in names) >= self.share * len(names)


_UAV123_ATTRIBUTES = "SV ARC LR FM FOC POC OV BC IV VC CM SOB"

OTB = Benchmark(
    "OTB",
    "otb",
    r"(basketball|biker|bird|blur(body|car|face|owl)|board|bolt|box|boy|car(dark|scale)?|clifbar|coke|couple|coupon"
    r"|crossing|crowds|dancer|david|deer|diving|dog|doll|dragonbaby|dudek|faceocc|fish|fleetface|football|freeman|girl"
    r"|gym|human|ironman|jogging|jump(ing)?|kitesurf|lemming|liquor|man|matrix|mhyang|motorrolling|mountainbike|panda"
    r"|redteam|rubik|shaking|singer|skater|skating|skiing|soccer|subway|surfer|suv|sylvester|tiger|toy|trans|trellis"
    r"|twinnings|vase|walking|woman)\d*([-._][12])?",
    boxes=("groundtruth_rect",),
    attributes=("att/{}", "attrs"),
    attribute_names="IV OPR SV OCC DEF MB FM IPR OV BC LR",
)

BENCHMARKS = (
    OTB,
    Benchmark(
        "UAV20L",
        "otb",
        r"bike1|bird1|car(1|3|6|8|9|16)|group[123]|person(2|4|5|7|14|17|19|20)|uav1",
        share=1,
        attributes=("att/{}",),
        attribute_names=_UAV123_ATTRIBUTES,
        prefix="uav_",
    ),
    Benchmark(
        "UAV123",
        "otb",
        r"(uav_)?(bike|bird|boat|building|car|group|person|truck|uav|wakeboard)\d+(_[\ds])?",
        attributes=("att/{}",),
        attribute_names=_UAV123_ATTRIBUTES,
        prefix="uav_",
    ),
    Benchmark(
        "LaSOT",
        "lasot",
        r"(airplane|basketball|bear|bicycle|bird|boat|book|bottle|bus|car|cat|cattle|chameleon|coin|crab|crocodile|cup"
        r"|deer|dog|drone|electricfan|elephant|flag|fox|frog|gametarget|gecko|giraffe|goldfish|gorilla|guitar|hand|hat"
        r"|helmet|hippo|horse|kangaroo|kite|leopard|licenseplate|lion|lizard|microphone|monkey|motorcycle|mouse|person"
        r"|pig|pool|rabbit|racing|robot|rubiccube|sepia|shark|sheep|skateboard|spider|squirrel|surfboard|swing|tank"
        r"|tiger|train|truck|turtle|umbrella|volleyball|yoyo|zebra|atv|badminton|cosplay|dancingshoe|footbag|frisbee"
        r"|jianzi|lantern|misc|opossum|paddle|raccoon|rhino|skatingshoe|wingsuit)-\d+",
        boxes=("groundtruth",),
        absent=("absent/{}", "full_occlusion", "out_of_view"),
        attributes=("att/{}",),
        attribute_names="IV POC DEF MB CM ROT BC VC SV FOC FM OV LR ARC",
    ),
    Benchmark(
        "GOT-10k",
        "got10k",
        r"got-10k_(train|val|test)_\d+",
        boxes=("groundtruth",),
        cover=("cover.label",),
        image_size=("meta_info.ini",),
    ),
    Benchmark("TrackingNet", "trackingnet", r"[\w-]{11}_\d+", share=1),  # A YouTube id and the number of a clip.
    Benchmark(
        "TNL2K",
        "lasot",
        r".+[-_]done|(advsamp|inf|monitor)_.+",
        share=0.4,
        boxes=("groundtruth",),
        box_folder="gt_rect",
        absent=("absent/{}",),
        attributes=("att/{}_attribute",),
        attribute_names="CM ROT DEF FOC IV OV POC VC SV BC MB ARC LR FM AS TC MS",
    ),
    Benchmark(
        "NFS",
        "pytracking",
        r"nfs_.+|(airboard|airtable|billiard|pingpong|shuffleboard|shuffletable)_\d|footbal_skill|zebra_fish",
        share=0.1,
        prefix="nfs_",
    ),
    Benchmark("TC128", "otb", r"tpl_.+|.+_ce\d?", share=0.4, boxes=("{}_gt",), attributes=("{}_att",), prefix="tpl_"),
    Benchmark(
        "DTB70",
        "otb",
        r"basketball|chasingdrones|kiting|racecar|vaulting|walking|zebra|(animal|bmx|car|girl|gull|horse|manrunning"
        r"|motor|mountainbike|paragliding|racecar|rccar|sheep|skateboarding|skiing|snowboarding|soccer|speedcar"
        r"|streetbasketball|sup|surfing|wakeboarding|yacht)\d+",
        boxes=("groundtruth_rect",),
        attributes=("att/{}",),
        attribute_names="SV ARV OCC DEF FCM IPR OPR OV BC SOA MB",
    ),
    Benchmark("UAVDT", "otb", r"s[01]\d{3}", attributes=("att/{}_att",), attribute_names="BC CM OM SO IV OB SV LTT LO"),
    Benchmark(
        "VisDrone-SOT",
        "otb",
        r"uav\d{7}_\d{5}_s",
        attributes=("attributes/{}_attr",),
        attribute_names="ARC BC CM FM FOC IV LR OV POC SOB SV VC",
    ),
    Benchmark(
        "RGBT210",
        "otb",
        r"afterrain|aftertree|baginhand|baketballwaliking|elecbike\w*|manypeople\d*|tricycle\w*|walkingman\d*",
        share=0.05,
        most=210,
        boxes=("init", "visible", "infrared", "groundtruth_v", "groundtruth_i"),
    ),
    Benchmark(
        "Anti-UAV",
        None,
        r"\d{8}_\d{6}_[\d_-]+|\d+_\d+_\d+-\d+",
        share=0.25,
        boxes=("ir_label", "rgb_label"),
        attributes=("att/{}",),
        attribute_names="TC OV SV FM OC DBC TS SS MS NS",
    ),
)


def _places_of(words: str) -> tuple[str, ...]:
    forms = ("WORD", "{}_WORD", "WORD/{}", "WORD/{}_WORD")
    return tuple(form.replace("WORD", word) for word in words.split() for form in forms)


OTHER_ABSENT = (*_places_of("absent absence full_occlusion out_of_view"), "absence.label", "absent_label")
"""Where data sets outside the table, such as AVisT, keep such files. They count if the table's places have none."""
OTHER_ATTRIBUTES = _places_of("attributes")
OTHER_TEXT = _places_of("language nlp frames")
"""Descriptions and ranges of frames, which are not read."""


@cache
def known(field: str) -> tuple[str, ...]:
    """Every value that some benchmark has in a field. Other data sets copy these layouts, so all are looked for."""
    values = [getattr(row, field) for row in BENCHMARKS]
    flat = (one for value in values for one in ([value] if isinstance(value, str) else value))
    return tuple(dict.fromkeys(filter(None, flat)))


def recognise(names: Sequence[str], attribute_flags: int) -> Benchmark | None:
    """The benchmark that has sequences of these names and this many attribute flags (0 where there are none)."""
    fitting = [row for row in BENCHMARKS if row.fits(names, attribute_flags)]
    return fitting[0] if len({row.attribute_names for row in fitting}) == 1 else None


def protocol_of_layout(places: Collection[str]) -> str | None:
    """For a data set that is not in the table: the protocol of the benchmark whose layout it copies most."""
    telling = set(places) - {"groundtruth"}
    nearest = max(BENCHMARKS, key=lambda row: len(row.places & telling))
    return nearest.protocol if nearest.places & telling else None
