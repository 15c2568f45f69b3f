"""The alert rules and the dashboard, under promtool and a real Prometheus."""

import json
import re
import socket
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from conftest import ROOT, program, run
from harness import FAULTY_DAEMON, PATIENT, eventually, free_endpoint, in_namespaces
from peers import RECEIPT, SENDER, RawPeer

PROMETHEUS = ROOT / "build" / "prometheus" / "usr" / "bin"  # From tools/setup.
MONITORING = ROOT / "systemd" / "monitoring"
RULES = (MONITORING / "alerts.yml").read_text()
ALERTS = re.findall(r"alert: (\w+)", RULES)
MANUAL = (ROOT / "docs" / "operations.md").read_text()

# A healthy daemon's series, a sample every 15 s for 20 minutes.
HEALTHY = {
    "up{}": "1x80",
    "pending_events{}": "2000x80",
    'link_events_total{link="output"}': "0+1e6x80",
    "missing_frames_total{}": "7x80",
    'rejected_frames_total{reason="corrupt"}': "7x80",
    "hits_total{}": "0+1e8x80",
    "kept_hits_total{}": "0+3e7x80",
    'occupancy_hits_total{superlayer="2"}': "0+1e5x80",
    'occupancy_wires_total{superlayer="2"}': "0+1e7x80",
    'unjudged_events_total{reason="unknown_wire"}': "7x80",
    'unjudged_events_total{reason="missing_column"}': "7x80",
    "untimed_events_total{}": "7x80",
    "range_checked_events_total{}": "0+1e4x80",
    "out_of_range_events_total{}": "0+1e3x80",
    "backpressure_seconds_total{}": "0+0.5x80",
    "events_total{}": "0+1e6x80",
    "late_events_total{}": "0+1e3x80",
    "tracks_total{}": "0+3e6x80",
    "rejected_events_total{}": "0+9e5x80",
    'watch_retention_ratio{superlayer="all"}': "0.96x80",
    'watch_retention_error_ratio{superlayer="all"}': "0.004x80",
    'watch_retention_ratio{superlayer="0"}': "0.9x80",
    'watch_retention_error_ratio{superlayer="0"}': "0.01x80",
    "dropped_log_lines_total{}": "7x80",
    "decision_stored{}": "1x80",
    "start_time_seconds{}": "1x40 2x39",
    'link_lost_peers_total{link="input"}': "0x60 1x19",
    'link_refused_peers_total{link="input"}': "0x77 1x2",
    "last_reload_successful{}": "1x80",
    'library_info{hash="a"}': "1x80",
    'library_info{hash="b"}': "_x70 1x9",
}
# For each alert, the changes to HEALTHY that must fire that alert and no other.
FAULTS = {
    "MdctrigDown": {"up{}": "1x70 0x9"},
    "MdctrigStalled": {'link_events_total{link="output"}': "0+1e6x70 7e7x9"},
    "MdctrigFramesMissing": {"missing_frames_total{}": "7x78 8x1"},
    "MdctrigFramesRejected": {'rejected_frames_total{reason="corrupt"}': "0x78 1x1"},
    "MdctrigKeepsNothing": {"kept_hits_total{}": "0+1e5x80"},
    "MdctrigLosingTracks": {'watch_retention_ratio{superlayer="all"}': "0.95x80"},
    "MdctrigAcceptanceCollapsed": {"rejected_events_total{}": "0+9e5x60 5.4e7+9.9e5x19"},
    "MdctrigTracksCollapsed": {"tracks_total{}": "0+3e6x60 1.8e8+5e5x19"},
    "MdctrigOutOfTrainedRange": {"out_of_range_events_total{}": "0+9e3x80"},
    "MdctrigColumnMissing": {'unjudged_events_total{reason="missing_column"}': "0x78 1x1"},
    "MdctrigTimeWindowUnused": {"untimed_events_total{}": "0x78 1x1"},
    "MdctrigKeepsTooMuch": {"kept_hits_total{}": "0+9e7x80"},
    "MdctrigSuperlayerSilent": {'occupancy_hits_total{superlayer="2"}': "5x80"},
    "MdctrigUnjudgedEvents": {'unjudged_events_total{reason="unknown_wire"}': "0x78 1x1"},
    "MdctrigBackPressure": {"backpressure_seconds_total{}": "0+5x80"},
    "MdctrigLatencyHigh": {"late_events_total{}": "0+5e4x80"},
    "MdctrigRestarting": {"start_time_seconds{}": "1x25 2x9 3x9 4x34"},
    "MdctrigPeersLost": {'link_lost_peers_total{link="input"}': "0x60 3x19"},
    "MdctrigPeersRefused": {'link_refused_peers_total{link="input"}': "0+7x80"},
    "MdctrigReloadFailed": {"last_reload_successful{}": "1x78 0x1"},
    "MdctrigLibrariesDiffer": {'library_info{hash="b"}': "1x80"},
    "MdctrigDecisionNotStored": {"decision_stored{}": "1x78 0x1"},
    "MdctrigLogNotRead": {"dropped_log_lines_total{}": "7x78 8x1"},
}


def promtool(*arguments, **options):
    run(*arguments, name=PROMETHEUS / "promtool", **options)


def rule_test(name, series, firing):
    def full(metric):
        return ("" if metric == "up{}" else "mdctrig_") + metric.replace(
            "{", '{job="mdctrig",instance="n:1",'
        )

    query = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m"}
    samples = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in firing]
    return {
        "name": name,
        "interval": "15s",
        "input_series": [{"series": full(metric), "values": values} for metric, values in series.items()],
        "promql_expr_test": [query | {"exp_samples": samples}],
    }


def test_each_alert_fires_on_its_own_fault_alone():
    assert list(FAULTS) == ALERTS
    idle = {metric: re.sub(r"\+\w+x", "x", values) for metric, values in HEALTHY.items()}
    tests = [rule_test(alert, HEALTHY | fault, [alert]) for alert, fault in FAULTS.items()] + [
        rule_test("healthy", HEALTHY, []),
        rule_test("between runs", idle | {"pending_events{}": "0x80"}, []),
        rule_test(
            "one superlayer",
            HEALTHY | {'watch_retention_ratio{superlayer="0"}': "0.8x80"},
            ["MdctrigLosingTracks"],
        ),
        rule_test(
            "a bad menu from the start",
            HEALTHY | {"rejected_events_total{}": "0+1e6x80"},
            ["MdctrigAcceptanceCollapsed"],
        ),
        rule_test("never scraped", {}, ["MdctrigDown"]),
    ]
    for alert in "MdctrigFramesMissing", "MdctrigFramesRejected", "MdctrigColumnMissing":
        (counter,) = FAULTS[alert]
        tests += [
            rule_test(f"{alert} before the first scrape", HEALTHY | {counter: "_x75 7x5"}, [alert]),
            rule_test(
                f"{alert} again before a restart's first scrape",
                {metric: values for metric, values in HEALTHY.items() if metric in ("up{}", counter)}
                | {"start_time_seconds{}": "1x75 2x4"},
                [alert],
            ),
        ]
    suite = {"rule_files": [str(MONITORING / "alerts.yml")], "evaluation_interval": "15s", "tests": tests}
    Path("tests.yml").write_text(json.dumps(suite))
    promtool("check", "config", MONITORING / "prometheus.yml")
    promtool("test", "rules", "tests.yml")


@pytest.mark.parametrize("alert", ALERTS)
def test_the_manual_says_what_to_do(alert):
    assert f"| `{alert}` |" in MANUAL


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        return response.read().decode()


def test_metrics_follow_the_conventions_and_are_all_in_the_manual(rig):
    page = fetch("http://{}:{}/metrics".format(*rig.daemon().metrics_address()))
    promtool("check", "metrics", input=page)
    served = set(re.findall(r"# TYPE mdctrig_(\w+)", page))
    assert {name for name in served if f"`{name}`" not in MANUAL} == set()
    assert set(re.findall(r"mdctrig_(\w+?)(?:_bucket)?\b", RULES)) <= served


def test_an_event_is_late_by_its_deadline_and_not_by_the_histograms_buckets(rig):
    daemon = rig.daemon("--batch-deadline-ms", 60_000, *PATIENT)
    producer = rig.enter_context(RawPeer(daemon.input))
    producer.greet(SENDER)
    producer.expect(RECEIPT)
    frames = [frame.to_bytes() for frame in rig.sample.frames]
    producer.send_frames(dict(enumerate(frames[:15])))
    daemon.await_metric("pending_events", 960)
    time.sleep(0.03)
    producer.send_frames({15: frames[15]})
    daemon.await_metric("latency_seconds_count", 1024)
    metrics = daemon.metrics()
    assert metrics['latency_seconds_bucket{le="0.025"}'] <= 64
    assert metrics["late_events_total"] == 0


def test_events_that_wait_past_the_deadline_are_late(rig):
    daemon = rig.daemon("--threads", 1, binary=FAULTY_DAEMON, env={"FAULT": "slow"})
    rig.send(daemon.input)
    daemon.await_metric("late_events_total", 1024)


def test_metrics_are_served_on_ipv6(rig):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs the IPv6 loopback address")
    daemon = rig.daemon("--metrics", "[::1]:0")
    assert daemon.address().startswith("[::1]:")
    assert daemon.metrics()["events_total"] == 0


def test_an_address_of_another_host_is_not_called_a_taken_port(rig):
    flags = "--check", "--metrics", "192.0.2.1:9555"
    check = rig.start(
        [
            *in_namespaces("--net"),
            "sh",
            "-c",
            'ip link set lo up && exec "$@"',
            "sh",
            program("mdctrigd"),
            *flags,
        ]
    )
    assert check.wait() == 1
    assert "cannot serve metrics on 192.0.2.1:9555: Cannot assign requested address" in check.log()


def test_every_dashboard_query_has_an_answer_under_load(rig):
    run("simulate", "--events", 200, "-o", "in.hits")
    daemon = rig.daemon("--library", "shipped", "--menu", ROOT / "systemd/settings/menu.csv")
    rig.tool("receive", "--from", daemon.output, "--discard")
    rig.tool("send", "in.hits", "--to", daemon.input, "--rate", 2000, "--repeat", 1000)
    address = free_endpoint().removeprefix("tcp://")
    shipped = (MONITORING / "prometheus.yml").read_text()
    Path("alerts.yml").write_text(RULES)
    Path("prometheus.yml").write_text(
        shipped.replace("127.0.0.1:9555", "{}:{}".format(*daemon.metrics_address()))
        .replace("interval: 15s", "interval: 1s")
        .replace("interval: 5s", "interval: 250ms")
    )
    prometheus = [PROMETHEUS / "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    rig.start([*prometheus, f"--web.listen-address={address}"]).await_log("ready to receive web requests")

    def api(path, **parameters):
        return json.loads(fetch(f"http://{address}/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def values(query):
        query = query.replace("$instance", ".*").replace("$__rate_interval", "1m")
        return [float(series["value"][1]) for series in api("query", query=query)["result"]]

    eventually(lambda: values("increase(mdctrig_events_total[1m]) > 5000"), "Prometheus to see the load")
    shown = {}
    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            shown[panel["title"]] = answer = values(target["expr"])
            assert answer and all(0 <= value < float("inf") for value in answer), target["expr"]
    assert shown["Daemons up"] == [1]
    assert len(shown["Occupancy by superlayer"]) == 8
    totals = daemon.metrics()
    assert shown["Output fraction"] == pytest.approx([totals["kept_hits_total"] / totals["hits_total"]], 0.1)

    def rules():
        return api("rules")["groups"][0]["rules"]

    eventually(lambda: [rule["health"] for rule in rules()] == ["ok"] * len(ALERTS), "every rule to evaluate")
    assert [rule["name"] for rule in rules() if rule["state"] == "firing"] == []
