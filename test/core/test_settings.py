from dataclasses import dataclass

import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, read_yaml
from har_nodes.core.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    rate: float = setting(15.0, "Hz.", (1, 60))
    people: int = setting(2, "How many.")
    motion: str = setting("fixed", "The camera's.", choices=("fixed", "moving"))


def test_a_whole_number_serves_as_a_float():
    assert repr(Example.parse({"rate": 30}, "x").rate) == "30.0"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rat": 1}, "x.yaml: unknown key 'rat': did you mean 'rate'?"),
        ({"rate": 0}, "rate must be from 1 to 60"),
        ({"rate": float("nan")}, "rate must be from 1 to 60"),
        ({"rate": "fast"}, "rate must be a number"),
        ({"people": True}, "people must be a whole number"),
        ({"motion": "movng"}, "did you mean 'moving'?"),
    ],
)
def test_bad_values_name_their_cause(values, message):
    with pytest.raises(InputError) as error:
        Example.parse(values, "x.yaml")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a: [1", "line 1"), ("- a", "key: value"), ("a: 1\nb: 2\na: 3", "'a' is there twice")],
)
def test_bad_yaml_names_the_file(tmp_path, text, message):
    (tmp_path / "x.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"x\.yaml.*{message}"):
        read_yaml(tmp_path / "x.yaml")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "kept.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]
