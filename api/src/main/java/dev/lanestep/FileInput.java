package dev.lanestep;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.zip.CRC32C;

/**
 * A transfer from a range of a file to arrays. Other threads read and checksum blocks ahead, as
 * that is most of the work; only the caller touches the arrays, and it never waits for a helper to
 * start.
 */
final class FileInput extends Transfer {
  /** Reads as {@code FileChannel} does at a position, from any thread. */
  interface Reads {
    int read(ByteBuffer into, long position) throws IOException;
  }

  /** A file, and how many threads may read it. */
  record Source(Reads reads, long size, int threads) {}

  /** The buffer also has the start of the next block, so that no element is split between two. */
  private record Block(ByteBuffer buffer, int length, int checksum) {}

  private static final int BLOCK_BYTES = BUFFER_BYTES - Long.BYTES;

  private final Reads reads;
  private final long end;
  private final int depth;
  private final Semaphore idleHelpers;
  private final Queue<FutureTask<Block>> ahead = new ConcurrentLinkedQueue<>();
  private long requested;
  private int blockLength;
  private int checksum;

  FileInput(Source source, long begin, long end) {
    int threads = end - begin > BLOCK_BYTES ? Math.min(source.threads, MAX_BUFFERS / 2) : 1;
    this.reads = source.reads;
    this.end = end;
    depth = threads == 1 ? 1 : MAX_BUFFERS;
    idleHelpers = new Semaphore(threads - 1);
    requested = begin;
  }

  @Override
  boolean changesArrays() {
    return true;
  }

  @Override
  void turnOver() throws IOException {
    int usedOfNext = buffer.position() - blockLength;
    recycle();
    request();
    Block block = await();
    checksum = Crc32c.join(checksum, block.checksum, block.length);
    blockLength = block.length;
    buffer = block.buffer.position(usedOfNext);
  }

  void skip(long bytes) throws IOException {
    long left = bytes;
    while (left > buffer.remaining()) {
      left -= buffer.remaining();
      buffer.position(buffer.limit());
      turnOver();
    }
    buffer.position(buffer.position() + (int) left);
  }

  /** Reads what is left, and returns the checksum of the whole range. */
  int finish() throws IOException {
    while (requested < end || !ahead.isEmpty()) {
      buffer.position(buffer.limit());
      turnOver();
    }
    recycle();
    return checksum;
  }

  private void request() {
    for (; requested < end && ahead.size() < depth; requested += BLOCK_BYTES) {
      long position = requested;
      ahead.add(new FutureTask<>(() -> read(position)));
    }
    if (idleHelpers.tryAcquire()) {
      ForkJoinPool.commonPool()
          .execute(
              () -> {
                ahead.forEach(FutureTask::run); // Each runs once, in whichever thread is first.
                idleHelpers.release();
              });
    }
  }

  private Block await() throws IOException {
    FutureTask<Block> next = ahead.element();
    for (FutureTask<Block> task : ahead) {
      if (next.isDone()) {
        break;
      }
      task.run();
    }
    try {
      return ahead.remove().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }

  private Block read(long position) throws IOException {
    ByteBuffer bytes = borrow((int) Math.min(BUFFER_BYTES, end - position));
    while (bytes.hasRemaining()) {
      if (reads.read(bytes, position + bytes.position()) < 0) {
        throw new IOException("it is truncated: it ended while being read");
      }
    }
    int length = Math.min(BLOCK_BYTES, bytes.limit());
    CRC32C crc = new CRC32C();
    crc.update(bytes.slice(0, length));
    return new Block(bytes, length, (int) crc.getValue());
  }
}
