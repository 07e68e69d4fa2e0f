package dev.lanestep.spark;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.jspecify.annotations.Nullable;

/**
 * A file on any of Hadoop's file systems, of which a crash leaves the old contents or the new.
 *
 * <p>A rename need not overwrite, and on an object store it is a copy and then a deletion. All that
 * can be relied on is that its source stays until its destination is whole. So new contents go from
 * a draft to a ready file to the target, and the names that exist say which is whole:
 *
 * <ul>
 *   <li>While there is a draft, the target is untouched, and a ready file may be partial.
 *   <li>Otherwise a ready file is whole, and the target may be old, missing or partial.
 * </ul>
 */
final class HadoopFile {
  private static final int BUFFER_BYTES = 1 << 16;

  private final FileSystem system;
  private final Path target;
  private final Path ready;
  private final @Nullable Path checksum;

  /** Starts the names of drafts, which differ so that two drivers never write into one. */
  private final String draftStem;

  HadoopFile(FileSystem system, Path target) {
    // A .crc file cannot be renamed in one move with its contents, which have a checksum anyway.
    this.system = system instanceof ChecksumFileSystem sums ? sums.getRawFileSystem() : system;
    this.checksum =
        system instanceof ChecksumFileSystem
            ? beside(target, "." + target.getName() + ".crc")
            : null;
    this.target = target;
    this.ready = beside(target, target.getName() + ".lanestep-ready");
    this.draftStem = target.getName() + ".lanestep-draft-";
  }

  /** Hadoop's own ways to name a sibling take all before a colon for a scheme. */
  private static Path beside(Path path, String name) {
    return new Path(path.isRoot() ? path : path.getParent(), new Path(null, null, name));
  }

  /**
   * Completes or undoes what a crash left, and copies the file. It must come before any upload.
   *
   * @return false if there is no file
   */
  boolean download(java.nio.file.Path copy) throws IOException {
    FileStatus status = status(target);
    if (target.isRoot() || (status != null && !status.isFile())) {
      throw new IOException("it is a directory, not a file");
    }
    recover(copy);
    if (status(target) == null) {
      return false;
    }
    fetch(target, copy);
    return true;
  }

  /** Creates or replaces the file. After a failure, the next download tidies up. */
  void upload(java.nio.file.Path contents) throws IOException {
    // Open to nobody who could not read the old file.
    FileStatus old = status(target);
    FsPermission permission =
        old != null
            ? old.getPermission()
            : FsPermission.getFileDefault().applyUMask(FsPermission.getUMask(system.getConf()));
    makeReady(contents, permission);
    promote(contents, permission);
  }

  private void fetch(Path path, java.nio.file.Path copy) throws IOException {
    try (InputStream in = system.open(path)) {
      Files.copy(in, copy, StandardCopyOption.REPLACE_EXISTING);
    }
  }

  private void makeReady(java.nio.file.Path contents, FsPermission permission) throws IOException {
    Path draft = beside(target, draftStem + UUID.randomUUID());
    try (FSDataOutputStream out = create(draft, permission)) {
      Files.copy(contents, out);
      if (out.hasCapability(StreamCapabilities.HSYNC)) {
        out.hsync(); // HDFS does not force a file to its disks on closing it.
      }
    }
    rename(draft, ready);
  }

  private FSDataOutputStream create(Path draft, FsPermission permission) throws IOException {
    return system.create(
        draft,
        permission,
        /* overwrite= */ false,
        BUFFER_BYTES,
        system.getDefaultReplication(draft),
        system.getDefaultBlockSize(draft),
        /* progress= */ null);
  }

  private void recover(java.nio.file.Path copy) throws IOException {
    List<FileStatus> drafts = drafts();
    if (!drafts.isEmpty()) {
      delete(ready); // First, or it would pass for whole.
      for (FileStatus draft : drafts) {
        delete(draft.getPath());
      }
      return;
    }
    FsPermission permission;
    try {
      permission = system.getFileStatus(ready).getPermission();
      fetch(ready, copy);
    } catch (FileNotFoundException nothingToPromote) {
      return;
    }
    promote(copy, permission);
  }

  /**
   * Another driver may promote the ready file first. What this one then deletes is the only copy in
   * the store, so it puts back its own.
   */
  private void promote(java.nio.file.Path contents, FsPermission permission) throws IOException {
    try {
      replaceTarget();
    } catch (IOException e) {
      if (status(ready) != null) {
        throw e; // It is whole, and a new draft would make it pass for partial.
      }
      makeReady(contents, permission);
      replaceTarget();
    }
  }

  private void replaceTarget() throws IOException {
    if (system instanceof DistributedFileSystem hdfs) {
      hdfs.rename(ready, target, Options.Rename.OVERWRITE); // Atomic, so no reader misses it.
    } else {
      if (checksum != null) {
        delete(checksum);
      }
      delete(target);
      rename(ready, target);
    }
  }

  private List<FileStatus> drafts() throws IOException {
    try {
      return List.of(
          system.listStatus(target.getParent(), path -> path.getName().startsWith(draftStem)));
    } catch (FileNotFoundException noDirectoryYet) {
      return List.of();
    }
  }

  private @Nullable FileStatus status(Path path) throws IOException {
    try {
      return system.getFileStatus(path);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  private void rename(Path from, Path to) throws IOException {
    if (!system.rename(from, to)) {
      throw new IOException("the file system did not rename " + from + " to " + to);
    }
  }

  private void delete(Path path) throws IOException {
    if (!system.delete(path, /* recursive= */ false) && status(path) != null) {
      throw new IOException("the file system did not delete " + path);
    }
  }
}
