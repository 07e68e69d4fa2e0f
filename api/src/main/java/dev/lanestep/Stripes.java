package dev.lanestep;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;

/**
 * Shares a pass over a file among threads. Each reads, checksums and stores a stripe by itself, so
 * that the bytes stay in its cache, and they take the stripes in order, as a disk prefers.
 */
final class Stripes {
  static final int BYTES = 1 << 20;

  /** Reads one stripe, and returns its {@linkplain Crc32c#share share} of the checksum. */
  interface Job {
    int read(long stripe, Workspace workspace) throws IOException;
  }

  private final Crew crew;
  private final long fileBytes;

  Stripes(long fileBytes, int threads) {
    this.fileBytes = fileBytes;
    crew = new Crew((int) Math.min(1 + fileBytes / BYTES, Math.min(threads, Transfer.MAX_BUFFERS)));
  }

  static long count(long bytes) {
    return (bytes + BYTES - 1) / BYTES;
  }

  /**
   * Returns the sum of the stripes' shares. The first failure stops all threads, and is thrown only
   * once they have stopped.
   */
  int read(long count, BooleanSupplier admitsHelper, Job job) throws IOException {
    AtomicLong next = new AtomicLong();
    AtomicInteger checksum = new AtomicInteger();
    AtomicReference<Throwable> failure = new AtomicReference<>();
    crew.run(
        new Crew.Load(crew.seats(), fileBytes, admitsHelper),
        (seat, workspace) -> {
          try {
            for (long stripe; (stripe = next.getAndIncrement()) < count; ) {
              checksum.accumulateAndGet(job.read(stripe, workspace), (a, b) -> a ^ b);
            }
          } catch (IOException | RuntimeException | Error e) {
            failure.compareAndSet(null, e);
            next.set(count);
          }
        });
    Throwable first = failure.get();
    if (first instanceof IOException e) {
      throw e;
    } else if (first instanceof RuntimeException e) {
      throw e;
    } else if (first instanceof Error e) {
      throw e;
    }
    return checksum.get();
  }
}
