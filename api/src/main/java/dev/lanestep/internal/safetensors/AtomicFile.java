package dev.lanestep.internal.safetensors;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.System.Logger.Level;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Replaces a file so that a crash at any moment leaves the old one or the new one, whole: it writes
 * a temporary file beside it, forces that to the device, and renames it.
 *
 * <p>A writer locks its temporary file. The lock dies with the process, which is how a later writer
 * tells what a killed one left behind from work in progress.
 */
public final class AtomicFile {
  /** Writes a whole file, and may be asked to start again. */
  public interface Contents {
    void write(OutputStream out) throws IOException;
  }

  private static final System.Logger LOG = System.getLogger("dev.lanestep");
  private static final String PREFIX = ".lanestep-";
  private static final String SUFFIX = ".tmp";
  private static final String THIS_PROCESS = UUID.randomUUID().toString();
  private static final AtomicLong SERIAL = new AtomicLong();
  private static final Duration ABANDONED_AFTER = Duration.ofHours(1);
  private static final int MAX_LINKS = 40;

  /** The pause between attempts doubles from the first to the last, which makes 1.3 s in all. */
  private static final Duration FIRST_PAUSE = Duration.ofMillis(10);

  private static final Duration LAST_PAUSE = Duration.ofMillis(640);

  private final Path target;
  private final Path directory;
  private final boolean posix;

  /** Starts the names of this target's temporary files. The target's own might be too long. */
  private final String stem;

  private boolean interrupted;

  private AtomicFile(Path target) throws IOException {
    if (Files.exists(target) && !Files.isRegularFile(target)) {
      throw new IOException("it is a directory or a device, not a file");
    }
    if (Files.exists(target) && !Files.isWritable(target)) {
      throw new IOException("it is read-only");
    }
    this.target = target;
    directory = Objects.requireNonNull(target.getParent());
    if (!Files.isDirectory(directory)) {
      throw new IOException("there is no directory " + directory);
    }
    posix = target.getFileSystem().supportedFileAttributeViews().contains("posix");
    stem = PREFIX + Integer.toHexString(target.getFileName().toString().hashCode()) + "-";
  }

  /**
   * Creates or replaces the file at {@code path}, or the one that a link there points to. An
   * interrupt waits until that is done, as an interrupted thread may be saving its last work.
   */
  public static void replace(Path path, Contents contents) throws IOException {
    AtomicFile file = new AtomicFile(followLinks(path.toAbsolutePath()));
    try {
      file.removeLeftovers();
      file.retry(ClosedByInterruptException.class, () -> file.write(contents));
      file.forceDirectory();
    } finally {
      if (file.interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Unlike {@code toRealPath}, this also follows a link to a file that is yet to be made. */
  private static Path followLinks(Path path) throws IOException {
    Path target = path;
    for (int links = 0; Files.isSymbolicLink(target); links++) {
      if (links == MAX_LINKS) {
        throw new IOException("its symbolic links form a loop");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }

  private void write(Contents contents) throws IOException {
    Path temporary =
        directory.resolve(stem + THIS_PROCESS + "-" + SERIAL.incrementAndGet() + SUFFIX);
    boolean inherits = posix && Files.exists(target);
    try (FileChannel channel = create(temporary, inherits)) {
      if (inherits) {
        inheritAccess(temporary); // Before locking, as this may open and close the file.
      }
      attempt(Level.DEBUG, "lock " + temporary, channel::tryLock);
      contents.write(Channels.newOutputStream(channel));
      channel.force(true);
      // On Windows it fails while another program, such as a virus scanner, has either file open.
      retry(FileSystemException.class, () -> Files.move(temporary, target, ATOMIC_MOVE));
    } finally {
      attempt(Level.WARNING, "remove " + temporary, () -> Files.deleteIfExists(temporary));
    }
  }

  private static FileChannel create(Path file, boolean ownerOnly) throws IOException {
    return ownerOnly
        ? FileChannel.open(
            file,
            Set.of(CREATE_NEW, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
        : FileChannel.open(file, CREATE_NEW, WRITE);
  }

  /** Gives the new file the old one's owner, group and permissions, as far as this user may. */
  private void inheritAccess(Path temporary) throws IOException {
    PosixFileAttributes old = Files.readAttributes(target, PosixFileAttributes.class);
    PosixFileAttributeView view =
        Files.getFileAttributeView(temporary, PosixFileAttributeView.class);
    attempt(Level.DEBUG, "keep the group of " + target, () -> view.setGroup(old.group()));
    PosixFileAttributes fresh = view.readAttributes();
    Set<PosixFilePermission> permissions = new HashSet<>(old.permissions());
    if (!fresh.group().equals(old.group())) {
      // They were granted to other people.
      permissions.removeAll(PosixFilePermissions.fromString("---rwx---"));
    }
    if (!permissions.equals(fresh.permissions())) {
      view.setPermissions(permissions);
    }
    attempt(Level.DEBUG, "keep the owner of " + target, () -> view.setOwner(old.owner()));
  }

  /** Makes the rename durable. The new file is already in place, so a failure is only logged. */
  private void forceDirectory() {
    Action force =
        () -> {
          try (FileChannel channel = FileChannel.open(directory, READ)) {
            channel.force(true);
          }
        };
    if (posix) {
      String what = "force " + directory + ", so a power cut could undo the last save";
      attempt(Level.WARNING, what, () -> retry(ClosedByInterruptException.class, force));
    }
  }

  private void removeLeftovers() {
    attempt(
        Level.DEBUG,
        "list " + directory,
        () -> {
          try (DirectoryStream<Path> files =
              Files.newDirectoryStream(directory, PREFIX + "*" + SUFFIX)) {
            for (Path file : files) {
              attempt(Level.DEBUG, "remove " + file, () -> removeIfAbandoned(file));
            }
          }
        });
  }

  private void removeIfAbandoned(Path file) throws IOException {
    String name = file.getFileName().toString();
    BasicFileAttributes attributes =
        Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    // An empty one may be about to be locked, and another target's may belong to another machine,
    // whose locks do not always show here.
    boolean due =
        (name.startsWith(stem) && attributes.size() > 0)
            || attributes
                .lastModifiedTime()
                .toInstant()
                .plus(ABANDONED_AFTER)
                .isBefore(Instant.now());
    // Closing any channel to a file drops all the locks that this process has on it.
    if (due && attributes.isRegularFile() && !name.contains(THIS_PROCESS)) {
      try (FileChannel channel = FileChannel.open(file, WRITE, LinkOption.NOFOLLOW_LINKS)) {
        if (channel.tryLock() != null) {
          Files.delete(file);
        }
      }
    }
  }

  private interface Action {
    void run() throws IOException;
  }

  /** Runs an action with any interrupt set aside, and again after a failure that may pass. */
  private void retry(Class<? extends IOException> passing, Action action) throws IOException {
    for (Duration pause = FIRST_PAUSE; ; pause = pause.multipliedBy(2)) {
      interrupted |= Thread.interrupted();
      try {
        action.run();
        return;
      } catch (IOException e) {
        if (!passing.isInstance(e) || pause.compareTo(LAST_PAUSE) > 0) {
          throw e;
        }
        LockSupport.parkNanos(pause.toNanos());
      }
    }
  }

  /** Runs what some file systems or users cannot do, and a save can do without. */
  private static void attempt(Level level, String what, Action action) {
    try {
      action.run();
    } catch (IOException | DirectoryIteratorException | OverlappingFileLockException e) {
      LOG.log(level, "Could not " + what, e);
    }
  }
}
