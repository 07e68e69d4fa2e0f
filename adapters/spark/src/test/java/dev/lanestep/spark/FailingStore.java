package dev.lanestep.spark;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * One folder in memory, with the worst of each file system: partial files show, and a rename is a
 * gradual copy that does not overwrite. It can fail before any of its operations, or within one.
 */
public final class FailingStore extends FileSystem {
  static final Path ROOT = new Path("failing://store/");

  final Map<String, byte[]> files = new TreeMap<>();
  private long operationsLeft = Long.MAX_VALUE;
  private boolean staysDown;

  static Path named(String name) {
    return new Path(ROOT + name);
  }

  /** If it stays down, nothing can be tidied up, as if the driver had died. */
  void failAfter(long operations, boolean staysDown) {
    this.operationsLeft = operations;
    this.staysDown = staysDown;
  }

  /** Makes it work again, and returns whether it had failed. */
  boolean mend() {
    boolean failed = operationsLeft < 0;
    operationsLeft = Long.MAX_VALUE;
    return failed;
  }

  private void operate() throws IOException {
    if (--operationsLeft == -1 || (staysDown && operationsLeft < 0)) {
      throw new IOException("the store is down");
    }
  }

  private byte[] contents(Path path) throws IOException {
    operate();
    if (!files.containsKey(path.getName())) {
      throw new FileNotFoundException(path.toString());
    }
    return files.get(path.getName());
  }

  private void append(Path path, byte[] bytes, int from, int length) throws IOException {
    byte[] before = contents(path);
    byte[] whole = Arrays.copyOf(before, before.length + length);
    System.arraycopy(bytes, from, whole, before.length, length);
    files.put(path.getName(), Arrays.copyOf(whole, whole.length - length / 2));
    operate();
    files.put(path.getName(), whole);
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission mode,
      boolean overwrite,
      int buffer,
      short n,
      long block,
      Progressable p)
      throws IOException {
    operate();
    files.put(path.getName(), new byte[0]);
    return new FSDataOutputStream(
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int from, int length) throws IOException {
            append(path, bytes, from, length);
          }

          @Override
          public void close() throws IOException {
            operate();
          }
        },
        null);
  }

  @Override
  @SuppressWarnings("InputStreamSlowMultibyteRead") // The files are tiny.
  public FSDataInputStream open(Path path, int buffer) throws IOException {
    byte[] bytes = contents(path);
    return new FSDataInputStream(
        new FSInputStream() {
          private int at;

          @Override
          public int read() {
            return at < bytes.length ? bytes[at++] & 0xff : -1;
          }

          @Override
          public void seek(long to) {
            at = (int) to;
          }

          @Override
          public long getPos() {
            return at;
          }

          @Override
          public boolean seekToNewSource(long to) {
            return false;
          }
        });
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    byte[] bytes = contents(from);
    if (files.putIfAbsent(to.getName(), new byte[0]) != null) {
      return false;
    }
    append(to, bytes, 0, bytes.length);
    return delete(from, false);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    operate();
    return files.remove(path.getName()) != null;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return new FileStatus(path.isRoot() ? 0 : contents(path).length, path.isRoot(), 1, 1, 0, path);
  }

  @Override
  public FileStatus[] listStatus(Path folder) throws IOException {
    operate();
    return files.keySet().stream()
        .map(name -> new FileStatus(files.get(name).length, false, 1, 1, 0, named(name)))
        .toArray(FileStatus[]::new);
  }

  @Override
  public FSDataOutputStream append(Path path, int buffer, Progressable progress) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean mkdirs(Path path, FsPermission mode) {
    return true;
  }

  @Override
  public URI getUri() {
    return ROOT.toUri();
  }

  @Override
  public Path getWorkingDirectory() {
    return ROOT;
  }

  @Override
  public void setWorkingDirectory(Path path) {}
}
