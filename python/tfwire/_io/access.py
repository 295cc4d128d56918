"""Gives a file that replaces another the same readers and writers."""

import contextlib
import os
import stat
import sys

__all__ = ["copy_access", "copy_windows_acl"]

_ACL = "system.posix_acl_access"
# Attributes that sign the old content or grant it privileges. New content must not inherit them.
_STALE = ("security.capability", "security.evm", "security.ima")
_DACL_SECURITY_INFORMATION = 4


def copy_access(source: str, target: str) -> int:
    """Copies the owner, group and extended attributes as far as allowed; returns the mode to set.

    That is the mode of `source`, less whatever would let in someone whom `source` keeps out.
    """
    old = os.stat(source)
    copy_windows_acl(source, target)
    if hasattr(os, "chown"):
        # Set the group and the owner in two calls: a user may be allowed to change only the group.
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(target, owner, group)
    new = os.stat(target)
    mode = stat.S_IMODE(old.st_mode)
    if new.st_uid != old.st_uid:
        mode &= ~stat.S_ISUID
    attributes = _attributes(source)
    if new.st_gid != old.st_gid:
        # With a new group, some users move between the classes "group" and "others". Give each
        # class only the rights that both had: 0o640 becomes 0o600.
        shared = 0 if attributes.pop(_ACL, None) else mode & (mode >> 3) & 0o7
        mode = mode & ~(stat.S_ISGID | 0o77) | shared * 0o11
    if _ACL in _attributes(target):  # the folder's default
        os.removexattr(target, _ACL)
    # The ACL comes last, since it may take away the right to set the others.
    for name in sorted(attributes, key=lambda name: name == _ACL):
        try:
            os.setxattr(target, name, attributes[name])
        except OSError:
            if name == _ACL:
                mode &= ~0o77
    return mode


def copy_windows_acl(source: str, target: str) -> None:
    """Does nothing on another system, or on a drive that has no ACLs."""
    if sys.platform == "win32":
        import ctypes

        system, size = ctypes.WinDLL("advapi32"), ctypes.c_ulong()
        found = ctypes.create_string_buffer(1 << 17)  # an ACL has at most 64 KiB
        part = _DACL_SECURITY_INFORMATION
        if system.GetFileSecurityW(source, part, found, len(found), ctypes.byref(size)):
            system.SetFileSecurityW(target, part, found)


def _attributes(path: str) -> dict[str, bytes]:
    found = {}
    with contextlib.suppress(OSError):
        for name in os.listxattr(path) if hasattr(os, "listxattr") else ():
            with contextlib.suppress(OSError):
                found[name] = os.getxattr(path, name)
    return {name: value for name, value in found.items() if name not in _STALE}
