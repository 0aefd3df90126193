"""`har train` and `har evaluate`, as a user types them."""

import json
from html.parser import HTMLParser

import pytest

from har_nodes.core.frames import Danger
from har_nodes.recognition.model import load_model
from support.methods import QUICK_OPTIONS, renamed, take, takes, write_data_set

MARKUP = '<script>"$\\x$"</script>'


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    odd = [renamed(take("fall", subject), MARKUP) for subject in (1, 2, 3)]
    return write_data_set(tmp_path_factory.mktemp("data") / "cell", takes([1, 2, 3]) + odd)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_training_ends_with_what_a_user_must_know(har, cell, tmp_path):
    (tmp_path / "names.yaml").write_text("pick_up: lift\n'<*': drop")
    (tmp_path / "levels.yaml").write_text("wave: danger")
    options = ["--label-map", "names.yaml", "--danger", "levels.yaml", *QUICK_OPTIONS]
    output = har("train", cell, "-o", "cell.npz", *options, cwd=tmp_path).stdout
    model = load_model(tmp_path / "cell.npz")
    assert (model.labels, model.danger) == (("lift", "wave"), {"wave": Danger.DANGER})
    assert "Cross-subject accuracy: 100.0% of 6 clips" in output
    assert "time is unknown" not in output
    assert "lift: 3 takes by 3 subjects" in output
    assert output.endswith("No danger level, so caution (see --danger): lift\n")


def test_training_names_the_labels_that_get_confused(har, tmp_path):
    twins = [renamed(take("wave", subject), "greet") for subject in (3, 4)] + takes([1, 2])
    folder = write_data_set(tmp_path / "cell", twins)
    output = har("train", folder, "-o", tmp_path / "m.npz", *QUICK_OPTIONS).stdout
    assert "wave taken for greet" in output or "greet taken for wave" in output


def test_slips_in_the_labels_and_a_lack_of_unknown_time_are_pointed_out(har, tmp_path):
    folder = write_data_set(tmp_path / "cell", takes([1, 2]))
    rows = [f"{each.name},{each.subject},{each.intervals[0].label},," for each in takes([1, 2])]
    text = "\n".join(["recording,subject,label,start,end", *rows, "wave_1.csv,1,wave.,,"])
    (folder / "labels.csv").write_text(text)
    result = har("train", folder, "-o", tmp_path / "m.npz", "--no-score", *QUICK_OPTIONS)
    assert "'wave.' (1 take) is its own label: did you mean 'wave'?" in result.stderr
    assert "is labelled both 'wave' and 'wave.'" in result.stderr
    assert "knows no fall" in result.stderr
    assert "Only 0% of the time is unknown" in result.stdout


def test_one_subject_gives_a_model_with_no_score(har, tmp_path):
    folder = write_data_set(tmp_path / "cell", takes([1]))
    output = har("train", folder, "-o", tmp_path / "m.npz", "--set", "effort=0.02").stdout
    assert load_model(tmp_path / "m.npz").recipe.method == "pooled"
    assert "No cross-subject score" in output


@pytest.mark.parametrize(
    ("options", "key", "part"),
    [([], "accuracy", "How early"), (["--stream"], "event_f1", "Timelines")],
)
def test_json_and_a_report_in_which_labels_stay_text(har, cell, tmp_path, options, key, part):
    result = har("evaluate", cell, *QUICK_OPTIONS, *options, "--json", "--report", tmp_path / "out")
    assert 0.5 < json.loads(result.stdout)[key] <= 1
    page = Page(tmp_path / "out/index.html")
    assert {MARKUP, part, "Confusion", "By subject"} <= set(page.texts)
    assert "script" not in page.tags
    assert page.links and all(link.startswith("data:image/png") for link in page.links)


def test_comparing_settings(har, cell, tmp_path):
    grid = ["--compare", "descriptor", "--compare", "classifier=tree,svm", "--report", tmp_path]
    lines = har("evaluate", cell, *QUICK_OPTIONS, "--protocol=halves", *grid).stdout.splitlines()
    assert len(lines) == 1 + 3 * 2
    assert lines[-1].split()[:2] == ["both", "svm"]
    assert "descriptor both, classifier svm" in Page(tmp_path / "index.html").texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "--set", "efort=2"], "did you mean 'effort'"),
        (["evaluate", "--set", "effort=lots"], "effort must be a number"),
        (["evaluate", "--compare", "effort"], "give its values"),
        (["evaluate", "--classifier", "tree"], "--classifier is for --method dsd"),
        (["evaluate", "--method", "dsd", "--input", "silhouettes"], "takes skeletons"),
        (["evaluate", "--test", "*_v03*"], "fits no recording"),
        (["evaluate", "--base", "starter", "--method", "dsd"], "the base's method is pooled"),
        (["train", "-o", "no/such/model.npz"], "a folder that exists"),
        (["train", "-o", "labels.csv"], "will not replace"),
        (["train", "nowhere", "-o", "model.npz"], "nowhere: not a data set"),
    ],
)
def test_mistakes_get_one_line(har, cell, arguments, message):
    [line] = har(*arguments, cell, fails=True, cwd=cell).stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("options", [["--test", "*_3.csv"], ["--test-subjects", "3"]])
def test_a_fixed_split_tests_only_what_is_named(har, cell, options, tmp_path):
    options = [*QUICK_OPTIONS, *options, "--json", "--report", tmp_path]
    scores = json.loads(har("evaluate", cell, *options).stdout)
    assert (list(scores["subjects"]), scores["clips"]) == (["3"], 3)
    assert scores["protocol"] == "fixed split"
    assert "trained on all the others" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_base_keeps_its_labels_and_reports_their_loss(har, tmp_path):
    folder = write_data_set(tmp_path / "cell", [renamed(take("drink", 1), "sip")])
    result = har("train", folder, "--base", "starter", "-o", tmp_path / "m.npz", "--set=effort=0.1")
    assert {"sip", "fall", "walk"} < set(load_model(tmp_path / "m.npz").labels)
    assert "What the base's labels lost" in result.stdout
    assert "movements that look alike:\n  sip\n" in result.stdout
    assert "knows no fall" not in result.stderr
