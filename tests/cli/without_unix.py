"""As `sitecustomize`, this takes from bitquorum what macOS or Windows lacks, in every Python that is started.

Libraries keep it all, because they choose by the system's name, and that is still this one's.
"""

import builtins
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "termios", "tty"}
NAMES = {
    "os": "O_NOFOLLOW O_NONBLOCK chown fchmod fork getegid geteuid getgid getloadavg getpgid getuid killpg mkfifo nice "
    "sched_getaffinity setpgid setsid statvfs symlink sysconf uname wait4",
    "signal": "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGSTOP SIGUSR1 alarm pthread_sigmask setitimer",
    "psutil": "RLIMIT_AS RLIMIT_DATA RLIM_INFINITY",
}
OPTIONS = "pass_fds", "preexec_fn", "process_group", "shell", "start_new_session"
PACKAGE = str(Path(__file__).with_name("bitquorum"))
real_import, real_popen = builtins.__import__, subprocess.Popen.__init__


def is_ours(frame):
    return frame.f_code.co_filename.startswith(PACKAGE)


def import_without_unix(name, *arguments, **options):
    module = real_import(name, *arguments, **options)
    if name in MODULES and is_ours(sys._getframe(1)):
        raise ModuleNotFoundError(name)
    if name in NAMES and is_ours(sys._getframe(1)):
        return SimpleNamespace(**{key: value for key, value in vars(module).items() if key not in NAMES[name].split()})
    return module


def start_only_python(self, command, *arguments, **options):
    frame = sys._getframe(1)
    while frame.f_globals is vars(subprocess):
        frame = frame.f_back
    if is_ours(frame):
        assert command[0] == sys.executable, command
        assert all(options.get(each) in (None, ()) for each in OPTIONS), options
    real_popen(self, command, *arguments, **options)


builtins.__import__, subprocess.Popen.__init__ = import_without_unix, start_only_python
warnings.filterwarnings("error", category=EncodingWarning, module="bitquorum")
