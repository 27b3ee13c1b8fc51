"""--help, --version, the man page and the shells' completion all describe the program as it is."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from help_texts import examples_in, flags_in, help_texts, output_of, verbs_in

from cli import PATIENCE_SECONDS


def test_every_help_opens_with_examples(rowtap):
    for name, text in help_texts(rowtap).items():
        assert re.match(rf".+\n\nExamples:\n(  .*{name} ?.*\n)+\nUsage: ", text), name


def test_examples_use_only_flags_that_exist(rowtap):
    texts = help_texts(rowtap)
    for example in (example for text in texts.values() for example in examples_in(text)):
        call = example[example.index("rowtap") :].split(" | ")[0]
        name = max((name for name in texts if call.startswith(name + " ")), key=len)
        assert name != "rowtap" or call in texts, example
        assert set(re.findall(r" (--[\w-]+)", call)) <= flags_in(texts[name]), example


def test_version_is_the_projects(rowtap):
    version = re.search(r"project\(rowtap VERSION (\S+)", (Path(__file__).parents[2] / "CMakeLists.txt").read_text())[1]
    assert output_of(rowtap, "--version") == f"rowtap {version}\n"


def test_the_man_page_has_every_command_flag_and_example(rowtap):
    environment = os.environ | {"MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    page = output_of("man", "--warnings", "--local-file", "-", input=output_of(rowtap, "manual"), env=environment)
    opening, *rest = re.split(r"^   (rowtap .*)\n", page, flags=re.M)
    sections = {"rowtap": opening} | dict(zip(rest[::2], rest[1::2]))
    assert sections.keys() == help_texts(rowtap).keys()
    for name, text in help_texts(rowtap).items():
        assert flags_in(text) - {"--help"} <= set(re.findall(r"--[\w-]+", sections[name])), name
        assert all(example in sections[name] for example in examples_in(text)), name


def bash_offers(folder: Path, line: str) -> set[str]:
    *words, current = line.split(" ")
    script = f"""source ./script; COMP_WORDS=({shlex.join([*words, current])}); COMP_CWORD={len(words)}
        _rowtap rowtap {shlex.join([current, words[-1]])}; echo "${{COMPREPLY[@]}}" """
    return set(output_of("bash", "--norc", "-c", script, cwd=folder).split())


def fish_offers(folder: Path, line: str) -> set[str]:
    script = f"source ./script; complete --do-complete {shlex.quote(line)}"
    offers = output_of("fish", "--no-config", "-c", script, cwd=folder, env=os.environ | {"HOME": str(folder.parent)})
    return {offer.split("\t")[0] for offer in offers.splitlines()}


def zsh_offers(folder: Path, line: str) -> set[str]:
    """zsh completes only in its line editor. This key puts all matches on the line, which a function then prints."""
    (folder.parent / ".zshrc").write_text(
        f"autoload compinit; compinit -u -d {folder.parent}/dump; source ./script\n"
        "zle -C all complete-word _generic; bindkey '^T' all\n"
        "zstyle ':completion:all:*' completer _all_matches _complete; zstyle ':completion:all:*' insert true\n"
        'rowtap() { print -r -- "<<$*>>"; exit }\n'
    )
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    environment = os.environ | {"ZDOTDIR": str(folder.parent), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(["setsid", "--ctty", "zsh", "-d", "-i"], cwd=folder, env=environment, **streams) as shell:
        try:
            for wanted, keys in (
                (b"\x1b[?2004h", line + "\x14\n"),
                (b">>", ""),
            ):  # the first says that the editor is on
                while wanted not in shown:
                    assert select.select([screen], [], [], PATIENCE_SECONDS)[0], shown
                    shown += os.read(screen, 1 << 16)
                os.write(screen, keys.encode())
        finally:
            shell.kill()
            os.close(terminal)
            os.close(screen)
    return set(re.search(r"<<(.*)>>", shown.decode())[1].split()[line.count(" ") - 1 :])


@pytest.fixture(params=["bash", "zsh", "fish"])
def offers(request, rowtap, tmp_path):
    """What the shell offers at the end of a line, in a folder that holds `logs/` and `log.000001`."""
    folder = tmp_path / "work"
    (folder / "logs").mkdir(parents=True)
    (folder / "log.000001").touch()
    (folder / "script").write_text(output_of(rowtap, "completion", request.param))
    complete = {"bash": bash_offers, "zsh": zsh_offers, "fish": fish_offers}[request.param]
    return lambda line: {offer.rstrip("/=") for offer in complete(folder, line)}


def test_completion_offers_every_command_and_flag(rowtap, offers):
    for name, text in help_texts(rowtap).items():
        assert offers(f"{name} --") == flags_in(text), name
        if verbs_in(text):
            assert offers(f"{name} ") == set(verbs_in(text)), name


def test_completion_offers_values(offers):
    assert offers("rowtap tail --format ") == {"json", "canal-json", "debezium", "maxwell"}
    assert offers("rowtap completion ") == {"bash", "zsh", "fish"}
    assert offers("rowtap decode lo") == offers("rowtap tail --schema lo") == {"log.000001", "logs"}
    assert offers("rowtap pipe pause cache --data-dir lo") == {"logs"}
    assert offers("rowtap tail --source ") == set()


def test_an_unknown_shell_is_refused(cli):
    cli.run("completion", "csh").stopped("bash,zsh,fish", status=2)


@pytest.mark.parametrize("command", [["status"], ["status", "--config"], ["verify"], ["run"], ["mysqlbinlog"]])
def test_a_url_in_the_place_of_a_file_is_not_repeated(rowtap, command):
    run = subprocess.run([rowtap, *command, "mysql://cdc:s3cret@127.0.0.1:1"], capture_output=True, text=True)
    assert run.returncode == 2 and "s3cret" not in run.stdout + run.stderr
