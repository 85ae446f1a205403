"""Files that would score without complaint, and wrongly, if they were taken at face value."""

import numpy as np
import pytest

from scorewire import InputError, ScorewireWarning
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


@pytest.mark.parametrize("separator", ", ;")
def test_several_classes_in_one_cell(write, separator):
    cells = ["cat", "dog", "eel", "cat|dog", "eel|cat"]
    text = "image,label\n" + "".join(f'{row}.jpg,"{cell.replace("|", separator)}"\n' for row, cell in enumerate(cells))
    with pytest.raises(InputError, match=r"line 5: .* may be several classes in one cell"):
        read_retrieval(query_labels=write("labels.csv", text))
    names = read_retrieval(query_labels=write("names.csv", "label\nsea\nlion\nsea lion\nhot dog\n"))
    assert names.arrays["query_labels"].tolist() == ["sea", "lion", "sea lion", "hot dog"]


@pytest.mark.parametrize("suffix", ["csv", "npy"])
@pytest.mark.parametrize(("column", "classes"), [(0, 5), (12, 5), (12, 2)])
@pytest.mark.parametrize(
    ("name", "form"), [("query_codes", np.sign), ("query_codes", np.tanh), ("query_embeddings", np.tanh)]
)
def test_a_class_column_beside_the_values(tmp_path, suffix, column, classes, name, form):
    path = tmp_path / f"a.{suffix}"
    save = np.save if suffix == "npy" else lambda path, array: np.savetxt(path, array, "%.4g", ",")
    values = form(np.random.default_rng(0).normal(size=(20, 12)))
    values[:, 3], values[:, 4] = 1, np.sign(values[:, 4])  # A stuck and a saturated output are no classes.
    save(path, values)
    assert read_retrieval(**{name: path}).arrays[name].shape == (20, 12)
    save(path, np.insert(values, column, np.arange(20) % classes, axis=1))
    with pytest.raises(InputError, match=f"column {column + 1} holds other numbers"):
        read_retrieval(**{name: path})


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
    for files in (read(shuffled, query_ids=write("ids.txt", "2\n0\n1\n")), read("id,label\n0,5\n1,6\n2,5\n")):
        assert not any("position" in note for note in files.notes)
    assert "pair up by position" in read("id,label\n391895,5\n184613,6\n318219,5\n").notes[-1]


def test_names_order_every_file_of_a_side(write, tmp_path):
    np.save(tmp_path / "codes.npy", [[2, -1], [0, -1], [1, -1]])
    arrays = read_retrieval(
        query_codes=tmp_path / "codes.npy",
        query_names=write("names.txt", "/data/c.jpg\n/data/a.jpg\n/data/b.jpg\n"),
        query_labels=write("labels.txt", "a.jpg 10\nb.jpg 11\nc.jpg 12\n"),
        query_cameras=write("cameras.txt", "b.jpg 21\nc.jpg 22\na.jpg 20\n"),
    ).arrays
    assert {name: array.tolist() for name, array in arrays.items()} == {
        "query_codes": [[0, -1], [1, -1], [2, -1]],
        "query_labels": [10, 11, 12],
        "query_cameras": [20, 21, 22],
        "query_names": ["/data/a.jpg", "/data/b.jpg", "/data/c.jpg"],
    }


def test_unnamed_labels_between_two_orders(write):
    with pytest.raises(InputError, match=r"labels\.txt may follow either"):
        read_retrieval(
            query_codes=write("codes.txt", "a.jpg 0 1\nb.jpg 1 1\n"),
            query_cameras=write("cameras.txt", "b.jpg 1\na.jpg 2\n"),
            query_labels=write("labels.txt", "5\n6\n"),
        )


def test_named_rows_that_a_sampler_repeated_get_ids(write):
    codes = write("codes.txt", "b.jpg 0 1\na.jpg 1 1\nc.jpg 1 0\nb.jpg 0 1\n")
    arrays = read_retrieval(query_codes=codes, query_labels=write("labels.txt", "a.jpg 5\nb.jpg 6\nc.jpg 7\n")).arrays
    assert arrays["query_ids"].tolist() == [1, 0, 2, 1] and arrays["query_labels"].tolist() == [6, 5, 7, 6]


def test_a_table_of_scores_is_matched_both_ways(write):
    arrays = read_retrieval(
        scores=write("scores.csv", ",z.jpg,x.jpg,y.jpg\nb.jpg,6,4,5\na.jpg,3,1,2\n"),
        query_labels=write("q.txt", "a.jpg 5\nb.jpg 6\n"),
        gallery_labels=write("g.txt", "x.jpg 5\ny.jpg 6\nz.jpg 7\n"),
    ).arrays
    assert arrays["scores"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert arrays["gallery_names"].tolist() == ["x.jpg", "y.jpg", "z.jpg"]


def test_packed_int8_is_refused_and_a_set_against_itself_warns(embedded):
    codes, labels = np.arange(-128, 128, dtype=np.int8).reshape(-1, 4), np.arange(64) % 2
    job = {"query_codes": codes, "gallery_codes": codes, "query_labels": labels, "gallery_labels": labels}
    with pytest.raises(InputError, match="`packed='msb'`"):
        embedded.retrieval(**job)
    with pytest.warns(ScorewireWarning) as raised:
        embedded.retrieval(**job, packed="msb")
    assert any("`leave_one_out" in str(warning.message) for warning in raised)
