"""Files that would score without complaint, and wrongly, if they were taken at face value."""

import numpy as np
import pytest

from scorewire import InputError
from scorewire.readers import read_retrieval, read_tracking

BOX = "1,1,4,4\n"


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


@pytest.mark.parametrize("layout", ["anno/{}.txt", "anno/{}/groundtruth_rect.txt"])
def test_a_result_of_another_sequence(write, layout):
    truth, _ = (write(layout.format(name), BOX) for name in ("Jogging-1", "Jogging-2"))
    with pytest.raises(InputError, match="is named after the sequence Jogging-2, but the truth is Jogging-1's"):
        read_tracking(truth, [write("results/jogging_2_KCF.txt", BOX)])
    assert list(read_tracking(truth, [write("results/mine.txt", BOX)]).trackers) == ["mine"]


def test_an_empty_line_in_place_of_a_box(write):
    truth = write("a.txt", BOX + "\n" + BOX)
    assert len(read_tracking(truth, [write("same.txt", BOX * 2)]).truth["a"].boxes) == 2
    with pytest.raises(InputError, match=r"a\.txt, line 2: holds no box"):
        read_tracking(truth, [write("longer.txt", BOX * 3)], wait=False)


@pytest.mark.parametrize("separator", "| ")
def test_several_classes_in_one_cell(write, separator):
    cells = ["cat", "dog", "eel", "cat|dog", "eel|cat"]
    text = "image,label\n" + "".join(f'{row}.jpg,"{cell.replace("|", separator)}"\n' for row, cell in enumerate(cells))
    with pytest.raises(InputError, match=r"line 5: .* is several classes in one cell"):
        read_retrieval(query_labels=write("labels.csv", text))
    names = read_retrieval(query_labels=write("names.csv", "label\nsea\nlion\nsea lion\nhot dog\n"))
    assert names.arrays["query_labels"].tolist() == ["sea", "lion", "sea lion", "hot dog"]


def test_a_class_column_beside_the_bits(write):
    with pytest.raises(InputError, match="column 13 holds other numbers"):
        read_retrieval(query_codes=write("codes.csv", "".join("1,-1," * 6 + f"{label}\n" for label in (3, 0, 7))))


@pytest.mark.parametrize(("heading", "name"), [("id", "{}"), ("image", "dir/{}.jpg"), ("name", "item{}")])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)])
def test_rows_are_matched_by_name(write, heading, name, order):
    codes = f"{heading},b0,b1\n" + "".join(f"{name.format(item)},{item >> 1},{item & 1}\n" for item in order)
    labels = f",{heading},label\n" + "".join(f"{row},{name.format(3 - row)},{13 - row}\n" for row in range(4))
    arrays = read_retrieval(query_codes=write("codes.csv", codes), query_labels=write("labels.csv", labels)).arrays
    assert (arrays["query_codes"] @ [2, 1] + 10).tolist() == arrays["query_labels"].tolist() == [13, 12, 11, 10]


def table(**columns):
    """Four rows. An item's code is its number in two bits, and its label is that number."""
    if items := columns.pop("codes", None):
        columns |= {"b0": [int(item) >> 1 for item in items], "b1": [int(item) & 1 for item in items]}
    header = ",".join(columns).replace("unnamed", "")
    return header + "".join("\n" + ",".join(map(str, row)) for row in zip(*columns.values(), strict=True))


def paths(pattern, items):
    return [pattern.format(item) for item in items]


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize(
    ("codes", "labels"),
    [
        (table(id="0123", codes="0123"), table(id="2031", path=paths("im/{}.jpg", "2031"), label="2031")),
        (table(id="0123", codes="0123"), table(name="wxyz", id="2031", label="2031")),
        (table(id="0123", codes="0123"), table(id="2031", date=paths("2020/01/0{}", "1234"), label="2031")),
        (table(id="0123", codes="0123"), table(image_id="2031", label="2031")),
        (
            table(path=paths("C:\\data\\im\\{}.jpg", "1230"), codes="1230"),
            table(image=paths("im/{}.jpg", "2031"), label="2031"),
        ),
        (table(unnamed="2031", codes="2031"), table(unnamed="2031", id="1302", label="2031")),
        (table(unnamed="2031", codes="2031"), table(unnamed="2031", path=paths("{}.jpg", "2031"), label="2031")),
        (table(unnamed="3102", codes="3102"), table(unnamed="2031", label="2031")),
        (table(unnamed="3789", codes="2031"), table(unnamed="3789", image_id="4891", label="2031")),
        (table(id="0123", codes="2031"), table(id="1234", label="2031")),
        (table(unnamed="0101", codes="2031"), table(id="0123", label="2031")),
    ],
)
def test_like_names_are_compared_with_like(write, codes, labels, with_ids):
    ids = {"query_ids": write("ids.txt", "5\n6\n7\n8\n")} if with_ids else {}
    arrays = read_retrieval(query_codes=write("a.csv", codes), query_labels=write("b.csv", labels), **ids).arrays
    assert (arrays["query_codes"] @ [2, 1]).tolist() == arrays["query_labels"].tolist()
    assert with_ids or arrays["query_labels"].tolist() == [2, 0, 3, 1]


def test_names_that_only_partly_match(write):
    codes = write("codes.txt", "a.jpg 0 1\nb.jpg 1 1\nc.jpg 1 0\n")
    with pytest.raises(InputError, match="name some of the same items, on different rows"):
        read_retrieval(query_codes=codes, query_labels=write("labels.txt", "b.jpg 5\nc.jpg 6\nd.jpg 7\n"))
    others = read_retrieval(query_codes=codes, query_labels=write("others.txt", "x.jpg 5\ny.jpg 6\nz.jpg 7\n"))
    assert others.arrays["query_labels"].tolist() == [5, 6, 7] and "pair up by position" in others.notes[0]


@pytest.mark.parametrize("codes", ["1,-1\n1,1\n-1,1\n", ",b0,b1\n0,1,-1\n1,1,1\n2,-1,1\n"])
def test_shuffled_row_numbers_with_nothing_to_match(write, codes):
    def read(labels, **others):
        return read_retrieval(query_codes=write("codes.csv", codes), query_labels=write("labels.csv", labels), **others)

    shuffled = ",label\n2,5\n0,6\n1,5\n"
    with pytest.raises(InputError, match=r"labels\.csv: its row numbers are shuffled"):
        read(shuffled)
    assert read(shuffled, query_ids=write("ids.txt", "2\n0\n1\n")).notes == []
    assert read("id,label\n0,5\n1,6\n2,5\n").notes == []
    assert "pair up by position" in read("id,label\n391895,5\n184613,6\n318219,5\n").notes[0]


def test_packed_int8_and_a_set_against_itself_are_noted(embedded):
    codes, labels = np.arange(-128, 128, dtype=np.int8).reshape(-1, 4), np.arange(64) % 2
    notes = embedded.retrieval(query_codes=codes, gallery_codes=codes, query_labels=labels, gallery_labels=labels).notes
    assert any("`packed`" in note for note in notes) and any("`leave_one_out" in note for note in notes)
