"""Series and a protocol, turned into tasks."""

import re
from collections.abc import Iterable

from harness.choices import same_name
from harness.suites import demo, lstnet, netts, tfb, tfb_univariate
from harness.suites.rules import OWN_DATA, Rules

# Ends the name of the suite that holds the trials of a search.
SEARCH_SUFFIX = " search"
SUITES = {
    "demo": demo.SUITE,
    "netts": netts.SUITE,
    "tfb": tfb.SUITE,
    tfb_univariate.NAME: tfb_univariate.SUITE,
    "lstnet": lstnet.SUITE,
}


def suite_name(given: object) -> str:
    """The built-in suite that --suite names. For anything else it is the default, the demo."""
    return next((name for name in SUITES if same_name(name, str(given))), "demo")


def models_of(given: object) -> str:
    """The suite whose models `--model all` means. The demo and users' own data go by NetTS."""
    name = suite_name(given)
    return "netts" if name == "demo" else name


def rules_of(suite: str) -> Rules:
    """The rules of the suite that has this name in a results folder."""
    name = suite.removesuffix(SEARCH_SUFFIX)
    if re.fullmatch(rf"{netts.VARIANT_PREFIX}\w+", name):
        return netts.SUITE.rules
    return SUITES[name].rules if name in SUITES else OWN_DATA


def in_suite_order(names: Iterable[str], suite: str) -> list[str]:
    """Configs or benchmarks in the order in which their suite lists them, and then any others."""
    order = [*SUITES[suite].configs, *SUITES[suite].benchmarks] if suite in SUITES else []
    return sorted(names, key=lambda name: order.index(name) if name in order else len(order))
