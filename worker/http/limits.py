"""What one client, and all of them together, may cost. docs/http.md lists these."""

MOST_BODY_BYTES = 2 << 20  # The longest post fits, even with every character escaped.
MOST_POSTS = 1000
MOST_HEAD_BYTES = 64 << 10
MOST_HEADERS = 100
MOST_PIPELINED = 64
MOST_CONNECTIONS = 1000

# A request weighs its body, and so much for each verdict. Large ones can't take the last of the room.
BYTES_A_VERDICT = 1 << 10
SMALL_REQUEST_BYTES = 32 << 10
ROOM_FOR_LARGE_BYTES = 24 << 20
ROOM_BYTES = 32 << 20

# Over either of the first two, a request goes to the background process. Each post counts as 64 more bytes of text.
SMALL_BODY_BYTES = 8 << 10
SMALL_TEXT_BYTES = 1 << 10
MEDIUM_TEXT_BYTES = 16 << 10

SECONDS_TO_START = 60
SECONDS_TO_SEND = 20
SECONDS_TO_LABEL = 30
SECONDS_TO_LINGER = 5
SECONDS_IDLE = 75  # Longer than a load balancer keeps a connection, or it would reuse one that we are closing.
SECONDS_A_REQUEST = 90
SECONDS_TO_FINISH = 20  # Under the 30 that Kubernetes allows.
