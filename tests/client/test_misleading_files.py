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


def test_ids_out_of_order_are_noted(write):
    assert "out of order" in read_retrieval(query_labels=write("a.csv", "id,label\n2,5\n0,6\n1,5\n")).notes[0]
    assert read_retrieval(query_labels=write("b.csv", "id,label\n0,5\n1,6\n2,5\n")).notes == []


def test_packed_int8_and_a_set_against_itself_are_noted(embedded):
    codes, labels = np.arange(-128, 128, dtype=np.int8).reshape(-1, 4), np.arange(64) % 2
    notes = embedded.retrieval(query_codes=codes, gallery_codes=codes, query_labels=labels, gallery_labels=labels).notes
    assert any("--packed" in note for note in notes) and any("--leave-one-out" in note for note in notes)
