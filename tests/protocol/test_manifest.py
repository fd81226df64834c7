import pytest

from netts_protocol.manifest import ManifestError, parse_manifest

SHARED = """
[defaults]
adapter = "shared:Model"
fit = true
params = { depth = 1, width = 2 }
"""


def test_a_model_takes_the_defaults_that_it_does_not_set():
    text = SHARED + "[models.same]\n[models.own]\nfit = false\nparams = { width = 3, rate = 0.5 }"
    same, own = parse_manifest(text).models.values()
    assert same.adapter == own.adapter == "shared:Model"
    assert (same.capabilities.fit, same.params) == (True, {"depth": 1, "width": 2})
    assert (own.capabilities.fit, own.params) == (False, {"depth": 1, "width": 3, "rate": 0.5})


def test_a_model_may_have_a_note():
    text = SHARED + '[models.plain]\n[models.noted]\nnote = "unchecked"'
    assert [model.note for model in parse_manifest(text).models.values()] == ["", "unchecked"]


@pytest.mark.parametrize("defaults", ["3", "{ params = 3 }", "{ colour = 3 }", "{ note = 3 }"])
def test_bad_defaults_are_refused(defaults):
    with pytest.raises(ManifestError, match=r"docs/protocol\.md lists"):
        parse_manifest(f'defaults = {defaults}\n[models.one]\nadapter = "a:B"')
