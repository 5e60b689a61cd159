"""Sockets on loopback, through the built-in module alone, and `fcntl`."""
import _socket as s
import fcntl
import os


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except Exception as error:
        print(type(error).__name__, error)


server, client = s.socket(), s.socket()
server.setsockopt(s.SOL_SOCKET, s.SO_REUSEADDR, 1)
print(server.getsockopt(s.SOL_SOCKET, s.SO_REUSEADDR), server.getsockopt(s.SOL_SOCKET, s.SO_TYPE, 4), server.getsockname())
for address in ["text", ("127.0.0.1",), ("127.0.0.1", 70000), (1, 1), ("127.0.0.1", "1"), ("a\0", 1)]:
    attempt(server.bind, address)
server.bind(("127.0.0.1", 0))
refused = s.socket()
attempt(refused.connect, server.getsockname())
refused.settimeout(5)
print(refused.connect_ex(server.getsockname()) != 0, refused.close())
server.listen()
server.settimeout(0.01)
attempt(server._accept)
client.settimeout(5)
client.connect(server.getsockname())
server.settimeout(None)
descriptor, peer = server._accept()
accepted = s.socket(fileno=descriptor)
print(peer == client.getsockname() == accepted.getpeername(), accepted.family, accepted.type, accepted.proto, client.timeout)
client.sendall(memoryview(b"hello world"))
space = bytearray(5)
print(accepted.recv(2, s.MSG_PEEK), accepted.recv_into(space, 3), space, accepted.recvfrom(3), accepted.recv(0))
attempt(accepted.recv_into, space, 6)
attempt(accepted.recv, -1)
attempt(accepted.send, "text")
client.shutdown(s.SHUT_WR)
print(accepted.recv(99), accepted.recv(99), os.get_inheritable(descriptor))
client.setblocking(False)
attempt(client.recv, 1)
for timeout in [-1, "1", float("nan")]:
    attempt(client.settimeout, timeout)
for each in [client, accepted, server, server]:
    each.close()
attempt(client.recv, 1)
print(client)

udp = s.socket(s.AF_INET, s.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
print(udp.sendto(b"datagram", udp.getsockname()), udp.recvfrom(4) == (b"data", udp.getsockname()), udp.close())

for name in ["file.sock", "x" * 200]:
    unix = s.socket(s.AF_UNIX, s.SOCK_DGRAM)
    attempt(lambda: (unix.getsockname(), unix.bind(name), unix.sendto(b"!", name), unix.recvfrom(9), os.unlink(name)))
    unix.close()

left, right = s.socketpair()
reader, writer = os.pipe()
left.sendmsg([b"a", b"b"], [(s.SOL_SOCKET, s.SCM_RIGHTS, writer.to_bytes(4, "little"))])
data, [(level, kind, passed)], flags, sender = right.recvmsg(9, s.CMSG_SPACE(4))
os.write(int.from_bytes(passed, "little"), b"through the copy")
waiting = bytearray(4)
FIONREAD = 0x541B
print(fcntl.ioctl(reader, FIONREAD, waiting), waiting, fcntl.ioctl(reader, FIONREAD, bytes(4)))
print(data, level, kind, flags, sender, os.read(reader, 99), s.CMSG_LEN(1), s.CMSG_SPACE(1))
left.settimeout(0.01)
attempt(left.sendall, bytes(5_000_000))
print(fcntl.fcntl(left, fcntl.F_GETFL) & os.O_NONBLOCK, fcntl.fcntl(right, fcntl.F_GETFD))
right.close()
attempt(left.send, b"x")
left.close()

with open("lock", "w") as first, open("lock", "w") as second:
    print(fcntl.flock(first, fcntl.LOCK_EX), fcntl.lockf(first, fcntl.LOCK_EX, 1))
    attempt(fcntl.flock, second, fcntl.LOCK_EX | fcntl.LOCK_NB)
    attempt(fcntl.lockf, first, 0)
os.unlink("lock")

numeric = s.NI_NUMERICHOST | s.NI_NUMERICSERV
for action, *arguments in [
    (s.getaddrinfo, "127.0.0.1", 80),
    (s.getaddrinfo, "::1", "80", s.AF_INET6, s.SOCK_STREAM),
    (s.getaddrinfo, "not a number", 80, 0, 0, 0, s.AI_NUMERICHOST),
    (s.getaddrinfo, None, 1.5),
    (s.getnameinfo, ("::1", 80, 0, 0), numeric),
    (s.gethostbyname, "127.0.0.1"),
    (s.inet_aton, "127.1"),
    (s.inet_ntoa, b"abc"),
    (s.inet_pton, s.AF_INET, "127.1"),
    (s.inet_ntop, s.AF_INET6, s.inet_pton(s.AF_INET6, "0:0:0::1")),
    (s.htons, 1),
    (s.htons, 1 << 16),
    (s.ntohl, 1),
]:
    attempt(action, *arguments)
