"""Arrays in, results out. Nothing here touches a file, a socket, a clock or a process."""
