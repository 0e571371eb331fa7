"""Never answers. Outside a judge, it gives up after a minute."""

import signal

signal.alarm(60)
while True:
    pass
