"""Every frame that `receive` acknowledges is on the disk exactly once, in a named and readable file."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import program, refusal, run
from harness import eventually, free_endpoint
from peers import GOODBYE, RECEIPT, SENDER, RawPeer
from xxhash import xxh3_64_intdigest

SOURCE = 9


def stamped(frame, sequence, source=SOURCE):
    header = frame[:24] + source.to_bytes(8, "little") + sequence.to_bytes(8, "little") + frame[40:88]
    return header + xxh3_64_intdigest(header).to_bytes(8, "little") + frame[96:]


def frame_of(number, *flags):
    """Three filtered events of the run `number`, which is also their frame's sequence number."""
    run("simulate", "--events", 3, "--run", number, "--seed", number, *flags, "-o", "raw.hits")
    run("match", "raw.hits", "--library", "shipped-templates", "-o", "one.hits")
    return stamped(Path("one.hits").read_bytes(), number)


def as_csv(*frames):
    """The expected CSV text of the frames' hits, and of their segments."""
    Path("expected.hits").write_bytes(b"".join(frames))
    run("convert", "expected.hits", "-o", "expected.csv", "--segments", "expected-segments.csv")
    return Path("expected.csv").read_text(), Path("expected-segments.csv").read_text()


class Store:
    """A receiver, and a peer that gives it frames."""

    def __init__(self, rig, output, *flags, **options):
        endpoint = free_endpoint()
        self.receiver = rig.receive(f"bind:{endpoint}", output, "--link-timeout", 3600, *flags, **options)
        self.peer = rig.enter_context(RawPeer(endpoint))
        self.peer.greet(SENDER)
        self.peer.expect(RECEIPT)

    def give(self, *frames):
        """Sends the frames. Returns the reason for each rejection, and "" for each acknowledgement."""
        self.peer.send_frames(dict(enumerate(frames)))
        return [answer for _, answer in sorted(self.peer.answers(len(frames)).items())]

    def assert_ends_without_acknowledging(self):
        while (message := self.peer.socket.recv())[6] != GOODBYE:
            assert message[6] != RECEIPT or message[32:] == b""


def under_strace(*flags):
    no_leak_check = "-E", "LSAN_OPTIONS=detect_leaks=0"  # LeakSanitizer cannot work under a tracer.
    command = "strace", "--daemonize=pgroup", "-f", "-qq", "-y", "-o", "trace", *no_leak_check, *flags
    if not shutil.which("strace") or subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs strace")
    return command


def syncs():
    return [Path(path).name for path in re.findall(r"sync\(\d+<(.*?)>", Path("trace").read_text())]


@pytest.mark.parametrize("output", ["kept.hits", "kept.csv"])
def test_nothing_is_acknowledged_unless_the_disk_has_it(rig, output):
    failing = under_strace("-P", Path(output).resolve(), "-e", "inject=fdatasync:error=EIO:when=3")
    store = Store(rig, output, prefix=failing)
    first, second = frame_of(0), frame_of(1)
    assert store.give(first) == [""]
    before = Path(output).read_bytes()
    store.peer.send_frames({0: second})
    store.assert_ends_without_acknowledging()
    assert store.receiver.wait() == 1
    assert f"cannot write {output}: Input/output error" in store.receiver.log()
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("flags", [(), ("--no-sync",)])
def test_the_folder_and_what_is_found_are_synced_and_frames_share_a_sync(rig, flags):
    Path("store").mkdir()
    frames = [frame_of(number) for number in range(4)]
    Path("store/kept.hits").write_bytes(frames[0])
    store = Store(rig, "store/kept.hits", *flags, prefix=under_strace("-e", "trace=fsync,fdatasync"))
    assert store.give(*frames) == [""] * 4
    assert syncs() == ([] if flags else ["kept.hits", "store", "kept.hits"])


def test_a_file_that_replaces_another_is_synced_with_its_folder():
    Path("store").mkdir()
    Path("store/old.hits").touch()
    command = program("mdctrig"), "simulate", "--events", "1", "-o", "store/old.hits"
    subprocess.run([*under_strace("-e", "trace=fsync,fdatasync"), *command], check=True)
    assert [name.split(".")[-1] for name in syncs()] == ["part", "store"]


@pytest.mark.parametrize("output", ["kept.hits", "kept.csv"])
def test_a_held_file_is_not_replaced_and_a_removed_one_takes_no_more(rig, output):
    store = Store(rig, output)
    assert store.give(frame_of(0)) == [""]
    assert "a receiver is writing to it" in refusal("simulate", "--events", 1, "-o", output)
    os.rename(output, "moved")
    assert store.give(frame_of(1)) == [""]
    os.remove("moved")
    store.peer.send_frames({0: frame_of(2)})
    store.assert_ends_without_acknowledging()
    assert store.receiver.wait() == 1
    assert "has been removed" in store.receiver.log()


@pytest.mark.parametrize("output", ["kept.hits", "kept.csv"])
def test_a_frame_of_another_chamber_is_rejected_also_after_a_restart(rig, output):
    Path("g.csv").write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,8,100,0,0\n")
    Path("other.csv").write_text("event,layer,wire\n0,0,1\n")
    run("convert", "other.csv", "--geometry", "g.csv", "-o", "other.hits")
    for round in 0, 1:
        store = Store(rig, output)
        foreign = stamped(Path("other.hits").read_bytes(), round, source=5)
        answers = store.give(*([frame_of(0)] if round == 0 else []), foreign, frame_of(1 + round))
        assert "another chamber" in answers.pop(-2)
        assert not any(answers)
        assert "1 frames were rejected" in store.receiver.stop()
    assert run("info", output).startswith("9 events")


def test_a_csv_rejects_the_frames_that_it_cannot_hold_and_an_idle_run_fixes_no_header(rig):
    Store(rig, "kept.csv").receiver.stop()
    assert Path("kept.csv").read_text() == "run,event,layer,wire,flags\n"
    first, last = frame_of(0), frame_of(3)
    namesake = stamped(frame_of(0, "--channel", "muon", "--tracks", 2), 2)
    store = Store(rig, "kept.csv")
    answers = store.give(first, frame_of(1, "--no-tdc"), namesake, last, stamped(first, 0, source=10))
    assert answers[0] == answers[3] == answers[4] == ""
    assert "differ in their columns" in answers[1]
    assert "comes twice" in answers[2]
    assert "3 events were in the CSV already" in store.receiver.stop()
    assert Path("kept.csv").read_text() == as_csv(first, last)[0]


@pytest.mark.parametrize("victim", ["segments.csv.journal", "segments.csv", "kept.csv.journal", "kept.csv"])
@pytest.mark.parametrize("resent", [True, False])
def test_a_csv_is_whole_again_after_a_kill_at_any_step(rig, victim, resent):
    frames = [frame_of(number) for number in range(3)]
    store = Store(rig, "kept.csv", "--segments", "segments.csv")
    assert store.give(frames[0]) == [""]
    store.receiver.kill()
    acknowledged = Path(victim).stat().st_size

    dying = under_strace("-P", Path(victim).resolve(), "-e", "inject=fdatasync:signal=KILL:when=2")
    store = Store(rig, "kept.csv", "--segments", "segments.csv", prefix=dying)
    store.peer.send_frames({0: frames[1]})
    assert store.receiver.wait() == -signal.SIGKILL
    os.truncate(victim, Path(victim).stat().st_size - 31)  # As if the kill had come within the write.
    assert Path(victim).stat().st_size > acknowledged

    store = Store(rig, "kept.csv", "--segments", "segments.csv")
    given = frames if resent else [frames[0], frames[2]]
    assert not any(store.give(*given))
    assert Path("kept.csv").read_text() == as_csv(*given)[0]
    assert Path("segments.csv").read_text() == as_csv(*given)[1]


@pytest.mark.parametrize("output", ["kept.hits", "kept.csv"])
def test_hits_and_segments_are_of_one_decision_after_a_kill_between_their_files(rig, output):
    first, quiet = frame_of(0), frame_of(1, "--channel", "none", "--background", 0)
    store = Store(rig, output, "--segments", "segments.csv")
    assert store.give(first) == [""]
    store.receiver.kill()
    dying = under_strace("-P", Path("segments.csv").resolve(), "-e", "inject=fdatasync:signal=KILL:when=2")
    store = Store(rig, output, "--segments", "segments.csv", prefix=dying)
    store.peer.send_frames({0: quiet, 1: frame_of(2)})
    assert store.receiver.wait() == -signal.SIGKILL

    run("match", "raw.hits", "--library", "shipped", "-o", "again.hits")
    again = stamped(Path("again.hits").read_bytes(), 2)
    assert as_csv(again)[1] != as_csv(frame_of(2))[1]
    assert Store(rig, output, "--segments", "segments.csv").give(quiet, again) == ["", ""]
    assert Path("segments.csv").read_text() == as_csv(first, again)[1]


def test_one_unfit_event_does_not_end_a_receiver_that_has_just_started(rig):
    Path("kept.csv").write_text(as_csv(frame_of(0))[0])
    store = Store(rig, "kept.csv")
    assert "comes twice" in store.give(frame_of(0, "--channel", "muon"))[0]
    assert store.give(frame_of(1)) == [""]


def test_a_csv_can_be_rotated_under_its_receiver(rig):
    frames = [frame_of(number) for number in range(3)]
    old = Store(rig, "kept.csv")
    assert old.give(frames[0]) == [""]
    os.rename("kept.csv", "kept1.csv")
    new = Store(rig, "kept.csv")
    assert new.give(frames[1]) == old.give(frames[2]) == [""]
    for store, name, given in (old, "kept1.csv", frames[::2]), (new, "kept.csv", frames[1:2]):
        store.receiver.kill()
        again = Store(rig, name)
        assert not any(again.give(*given))
        assert f"{len(given)} repeated frames" in again.receiver.stop()  # Known from the journal alone.
        assert Path(name).read_text() == as_csv(*given)[0]


def test_a_receiver_that_can_store_no_more_leaves_the_frames_with_their_sender(rig):
    store = Store(rig, "kept.csv")
    assert store.give(frame_of(0)) == [""]
    unfit = frame_of(1, "--no-tdc")
    assert "differ in their columns" in store.give(unfit)[0]
    store.peer.send_frames({number: stamped(unfit, number) for number in range(2, 20)})
    store.assert_ends_without_acknowledging()
    assert store.receiver.wait() == 1
    assert "differ in their columns" in store.receiver.log()


@pytest.mark.parametrize("cut", [1, 7, 2000])
def test_a_cut_csv_without_its_journal_gets_each_row_once(rig, cut):
    frames = [frame_of(number) for number in range(3)]
    Path("kept.csv").write_text(as_csv(*frames[:2])[0][:-cut])
    assert not any(Store(rig, "kept.csv").give(*frames))
    assert Path("kept.csv").read_text() == as_csv(*frames)[0]


def test_a_journal_never_costs_another_file_anything(rig):
    store = Store(rig, "kept.csv")
    assert store.give(frame_of(0)) == [""]
    store.receiver.kill()
    mine = "run,event,layer,wire,flags\n5,5,0,0,0\n"
    Path("kept.csv").write_text(mine)
    Store(rig, "kept.csv").receiver.stop()
    assert Path("kept.csv").read_text() == mine

    Path("other.csv.journal").write_text("my notes")
    assert "in the way" in refusal("receive", "--from", "ipc://nowhere", "-o", "other.csv")
    assert Path("other.csv.journal").read_text() == "my notes"


def test_a_torn_write_is_not_taken_out_of_a_file_that_has_been_saved_since(rig):
    dying = under_strace("-P", Path("kept.csv").resolve(), "-e", "inject=fdatasync:signal=KILL:when=2")
    store = Store(rig, "kept.csv", prefix=dying)
    store.peer.send_frames({0: frame_of(0)})
    assert store.receiver.wait() == -signal.SIGKILL
    mine = "run,event,layer,wire,flags\n5,5,0,0,0\n"
    Path("saved").write_text(mine)
    os.replace("saved", "kept.csv")
    assert "has been changed since" in refusal("receive", "--from", "ipc://nowhere", "-o", "kept.csv")
    assert Path("kept.csv").read_text() == mine


def test_a_last_row_without_its_line_ending_stays_and_a_refused_file_is_not_trimmed(rig):
    frames = [frame_of(0), frame_of(1)]
    store = Store(rig, "kept.csv")
    assert store.give(frames[0]) == [""]
    store.receiver.stop()
    Path("kept.csv").write_text(Path("kept.csv").read_text().rstrip())
    assert Store(rig, "kept.csv").give(frames[1]) == [""]
    assert Path("kept.csv").read_text() == as_csv(*frames)[0]

    odd = "run,event,layer,wire,flags\nnotes\n5,5"
    Path("odd.csv").write_text(odd)
    assert "does not start with a run" in refusal("receive", "--from", "ipc://nowhere", "-o", "odd.csv")
    assert Path("odd.csv").read_text() == odd


def test_a_frame_without_hits_fixes_no_header(rig):
    empty = frame_of(1, "--no-tdc", "--channel", "none", "--background", 0)
    assert Store(rig, "kept.csv").give(empty, frame_of(0), stamped(empty, 2)) == [""] * 3
    assert Path("kept.csv").read_text() == as_csv(frame_of(0))[0]


def test_a_file_that_nfs_keeps_only_while_it_is_open_takes_no_more(rig):
    store = Store(rig, "kept.hits")
    os.rename("kept.hits", ".nfs0000000000a1")
    store.peer.send_frames({0: frame_of(0)})
    store.assert_ends_without_acknowledging()
    assert store.receiver.wait() == 1


def test_a_plain_link_keeps_the_frames_that_it_cannot_reject_to_anyone(rig):
    run("simulate", "--events", 3, "-o", "a.hits")
    run("simulate", "--events", 4, "--no-tdc", "--run", 1, "-o", "b.hits")
    run("simulate", "--events", 5, "--run", 2, "-o", "c.hits")
    run("convert", "a.hits", "b.hits", "c.hits", "-o", "all.hits")
    endpoint = free_endpoint()
    receiver = rig.receive(f"bind:{endpoint}", "kept.csv", "--link", "plain", "--events", 8)
    run("send", "all.hits", "--to", endpoint, "--link", "plain")
    assert "kept in kept.csv.rejected.hits" in receiver.succeed()
    assert run("info", "kept.csv.rejected.hits").startswith("4 events")


def test_a_pipe_that_nobody_opens_does_not_keep_receive_from_ending(rig):
    os.mkfifo("pipe.hits")
    receiver = rig.receive("bind:ipc://in.sock", "pipe.hits")
    eventually(Path("in.sock").exists)
    assert "received 0 events" in receiver.stop()


def test_nor_does_one_that_nobody_reads(rig):
    os.mkfifo("pipe.hits")
    run("simulate", "--events", 60, "-o", "large.hits")
    with open(os.open("pipe.hits", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        store = Store(rig, "pipe.hits")
        store.peer.send_frames({0: stamped(Path("large.hits").read_bytes(), 0)})
        eventually(lambda: reader.read(1))
        assert "received 0 events" in store.receiver.stop()
    store.assert_ends_without_acknowledging()


def test_send_says_how_much_of_a_cut_file_went(rig):
    Path("cut.hits").write_bytes((30 * rig.sample.path.read_bytes())[:-5])
    daemon = rig.daemon()
    rig.receive(daemon.output, "kept.hits")
    whole = 30 * rig.sample.EVENTS - 64
    assert f"sent {whole} events, and no more" in refusal("send", "cut.hits", "--to", daemon.input)
    assert run("info", "kept.hits").startswith(f"{whole} events")
