from dataclasses import dataclass

import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic, read_yaml
from har_nodes.core.settings import Settings, Spec, setting


@dataclass(frozen=True)
class Example(Settings):
    rate: float = setting(15.0, "Hz.", (1, 60))
    people: int = setting(2, "How many.")
    motion: str = setting("fixed", "The camera's.", choices=("fixed", "moving"))


def test_a_number_with_an_exponent_is_read_from_yaml(tmp_path):
    (tmp_path / "x.yaml").write_text("rate: 3e1")
    assert Example.parse(read_yaml(tmp_path / "x.yaml"), "x").rate == 30


def test_a_whole_number_serves_as_a_float():
    assert repr(Example.parse({"rate": 30}, "x").rate) == "30.0"


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        (1.0, "1e-3", 0.001),
        (1, "010", 10),
        (False, "True", True),
        (True, "off", False),
        ("", "007", "007"),
        ((), "[a, 1.5]", ("a", 1.5)),
    ],
)
def test_typed_text_becomes_the_type_of_the_default(default, text, value):
    spec = Spec(default, "", None, None)
    assert repr(spec.check("x", spec.parse(text))) == repr(value)


@pytest.mark.parametrize(("default", "text"), [(1, "1.5"), (1.0, ""), (True, "2"), ((), "[a")])
def test_typed_text_of_another_type_is_refused_by_name(default, text):
    spec = Spec(default, "", None, None)
    with pytest.raises(InputError, match=r"^x must be"):
        spec.check("x", spec.parse(text))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rat": 1}, "x.yaml: unknown key 'rat': did you mean 'rate'?"),
        ({"rate": 0}, "rate must be from 1 to 60"),
        ({"rate": float("nan")}, "rate must be from 1 to 60"),
        ({"rate": 10**400}, "rate is far too large"),
        ({"people": -(10**5000)}, "people is far too large"),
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


def test_an_impossible_date_in_yaml_names_the_file(tmp_path):
    (tmp_path / "x.yaml").write_text("name: 2026-13-45")
    with pytest.raises(InputError, match=r"x\.yaml: not valid YAML: month"):
        read_yaml(tmp_path / "x.yaml")
