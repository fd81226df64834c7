from types import SimpleNamespace

from netts_protocol import Setup, Task
from netts_protocol.entry import Served
from netts_protocol.messages import Capabilities

GIVEN = {"implementation": "fast", "depth": 3}


def hello_of(**attributes):
    setup = Setup(Task(48, 12), params=GIVEN)
    return Served(SimpleNamespace(**attributes), Capabilities(), setup).hello()


def test_the_hello_repeats_the_given_parameters():
    assert hello_of()["params"] == GIVEN


def test_the_hello_names_what_the_adapter_resolved():
    hello = hello_of(resolved_params={"implementation": "library"})
    assert hello["params"] == {"implementation": "library", "depth": 3}
