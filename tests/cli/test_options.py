"""One declaration gives an option's flag, its keyword and its key in a saved suite."""

import pytest

from harness.cli.parser import make_parser
from harness.options import OPTIONS, TaskOptions, flag
from harness.suites.choice import given_options
from harness.suites.own_options import OWN_KEYWORDS, OwnOptions
from harness.suites.saved import load_suite, save_suite


def parsed(*words):
    options = vars(make_parser().parse_args(["run", *words]))
    return {name: value for name, value in options.items() if name not in ("handle", "format")}


def typed(keyword):
    option = OPTIONS[keyword]
    if option.kind is bool:
        return flag(keyword)
    return f"{flag(keyword)}={option.choices[-1] if option.choices else 7}"


@pytest.mark.parametrize("keyword", [name for name in OWN_KEYWORDS if name != "horizon"])
def test_a_flag_is_a_keyword_and_a_saved_key(keyword, tmp_path):
    given = given_options(parsed(typed(keyword)), TaskOptions)
    assert list(given) == [keyword]
    save_suite(tmp_path / "suite.toml", tmp_path / "data.csv", OwnOptions.checked(given))
    assert load_suite(tmp_path / "suite.toml") == given | {"data": tmp_path / "data.csv"}


def test_each_kind_of_flag_is_read_as_its_type():
    words = "--config a --config b --horizon 1,2 --horizon 3 --header-line 0 --counters --gaps zero"
    assert parsed(*words.split()) == {
        "configs": ["a", "b"],
        "horizon": [1, 2, 3],
        "header_line": 0,
        "counters": True,
        "gaps": "zero",
    }


def test_a_suite_is_saved_again_over_the_same_keys_in_another_order(tmp_path):
    path = tmp_path / "suite.toml"
    path.write_text('season = 7\ngaps = "zero"\ndata = "data.csv"\n')
    save_suite(path, tmp_path / "data.csv", OwnOptions.checked({"gaps": "zero", "season": 7}))
    assert load_suite(path)["season"] == 7
