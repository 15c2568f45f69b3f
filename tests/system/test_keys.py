"""CURVE: a peer without an allowed key gets nothing in or out."""

import re
from pathlib import Path

import pytest
from conftest import program, refusal, run
from harness import in_namespaces


@pytest.fixture(autouse=True)
def keys(in_scratch_folder):
    for name in "node", "builder", "store", "stranger":
        run("keygen", "-o", name)
    Path("allowed").write_text(
        "# The hall\n" + Path("builder.pub").read_text() + Path("store.pub").read_text()
    )


def as_peer(name, server="node"):
    return "--key", f"{name}.key", "--server-key", f"{server}.pub"


@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_only_allowed_keys_get_anything_in_or_out(rig, kind):
    link = "--link", kind
    daemon = rig.daemon("--key", "node.key", "--allowed-keys", "allowed", *link)
    rig.send(daemon.input, *as_peer("builder"), *link)
    daemon.await_metric("events_total", 1024)  # Output now waits for whoever may take it.

    strangers = [
        (tool, cause)
        for flags, cause in [
            (as_peer("stranger"), "not among the --allowed-keys"),
            (as_peer("store", server="stranger"), "key"),
            ((), "key"),
        ]
        for tool in (
            rig.send(daemon.input, *flags, *link, "--link-timeout", 0.2),
            rig.tool("receive", "--from", daemon.output, "--discard", *flags, *link, "--link-timeout", 0.2),
        )
    ]
    for tool, cause in strangers:
        assert tool.wait() == 1
        assert re.fullmatch(f"mdctrig: the handshake .*{cause}.*\n", tool.log())
    metrics = daemon.metrics()
    assert metrics['link_events_total{link="input"}'] == 1024
    assert metrics['link_events_total{link="output"}'] == 0
    assert metrics['link_refused_peers_total{link="input"}'] >= 3
    daemon.await_log("not among the --allowed-keys")

    rig.receive(daemon.output, "kept.hits", "--events", 1024, *as_peer("store"), *link).succeed()
    rig.sample.assert_delivered("kept.hits")


def test_an_endpoint_can_name_its_own_server_key(rig):
    daemon = rig.daemon("--key", "node.key", "--allowed-keys", "allowed")
    rig.receive(f"{daemon.output}?server-key=node.pub", "kept.hits", "--key", "store.key")
    rig.send(f"{daemon.input}?server-key=node.pub", *as_peer("builder", server="stranger")).succeed()
    rig.sample.assert_delivered("kept.hits")


def test_a_secret_key_is_private_and_never_replaced_or_shown():
    secret = Path("node.key").read_text()
    assert Path("node.key").stat().st_mode & 0o777 == 0o600
    assert "exists" in refusal("keygen", "-o", "node")
    assert Path("node.key").read_text() == secret
    line = refusal("--check", "--key", "node.key", "--allowed-keys", "node.key", name="mdctrigd")
    assert "node.key, line 1: expected 'public'" in line
    assert secret.split()[1] not in line


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--key", "node.key"), "needs --allowed-keys"), (("--allowed-keys", "allowed"), "need --key")],
)
def test_half_a_set_up_is_refused_and_not_left_open(flags, cause):
    assert cause in refusal("--check", *flags, name="mdctrigd")


@pytest.mark.parametrize("room", ["none", "for the secret key only"])
def test_keygen_on_a_full_disk_leaves_no_key(rig, room):
    Path("disk").mkdir()
    fill = "echo >disk/other" if room == "none" else ":"
    script = f'mount -t tmpfs -o size=1 tmpfs disk && {fill} && ! "$0" keygen -o disk/new && ls disk'
    log = rig.start([*in_namespaces("--mount"), "sh", "-c", script, program("mdctrig")]).succeed()
    complaint, *files = log.splitlines()
    assert "No space left on device" in complaint
    assert set(files) <= {"other"}
