"""How a command sets up its own process."""

import os
import subprocess
import sys

SETTINGS = "PYTHONIOENCODING", "OMP_WAIT_POLICY", "GOMP_SPINCOUNT"


def run(program, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in SETTINGS} | variables
    return subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=False)


def test_redirected_output_is_utf_8_whatever_the_code_page():
    as_on_windows = "import sys; sys.stdout.reconfigure(encoding='cp1252'); sys.stderr.reconfigure(encoding='cp1252')"
    printing = "from whenabouts.cli import app; app.app = lambda *_, **__: print('é 猫') or app._fail('é'); app.main()"
    done = run(f"{as_on_windows}; {printing}")
    assert (done.stdout.decode(), done.stderr.decode()) == ("é 猫\n", "error: é\n")


def test_a_commands_threads_hardly_spin_and_a_programs_are_left_alone():
    shown = "import os; print(os.environ.get('GOMP_SPINCOUNT'))"
    command = f"import sys; from whenabouts.cli import app; app.app = lambda *_, **__: None; app.main(); {shown}"
    assert run(f"{command}; print({{'torch', 'numpy'}} & sys.modules.keys())").stdout.split() == [b"1000", b"set()"]
    assert run(command, OMP_WAIT_POLICY="ACTIVE").stdout.split() == [b"None"]
    assert run(f"from whenabouts import evaluate; {shown}").stdout.split() == [b"None"]
