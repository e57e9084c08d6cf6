"""What every pytest suite shares."""

import signal

# A shell's background job inherits an ignored SIGINT, and so would what the tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
