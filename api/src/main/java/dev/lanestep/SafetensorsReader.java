package dev.lanestep;

import dev.lanestep.SafetensorsHeader.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads what {@link SafetensorsWriter} wrote, in stages: {@link #verify}, {@link #arrange}, and
 * only then {@link #read}, which alone changes anything.
 */
final class SafetensorsReader {
  /** Refuses a header that makes it pointless to read on. */
  interface HeaderCheck {
    void run() throws IOException;
  }

  /** White space after the header's first brace, which any conversion of line endings alters. */
  static final String LINE_ENDINGS = "\r\n \n";

  private static final Pattern OPENING = Pattern.compile("\\{([\r\n]+ [\r\n]+)\"");
  private static final int OPENING_BYTES = 32;
  private static final int CHECKSUM_BYTES = Integer.BYTES;

  final SafetensorsHeader header;
  private final FileInput.Reads reads;
  private final long size;
  private final Stripes stripes;
  private final long dataStart;

  /** The bytes between the header and the checksum. */
  private final long dataBytes;

  private final int storedChecksum;
  private int headerShare;

  SafetensorsReader(FileInput.Reads reads, long size, int threads, Keys keys) throws IOException {
    this.reads = reads;
    this.size = size;
    long headerBytes = headerBytes(bytesAt(0, (int) Math.min(size, OPENING_BYTES)));
    dataStart = Long.BYTES + headerBytes;
    dataBytes = size - dataStart - CHECKSUM_BYTES;
    if (dataBytes < 0) {
      throw truncated("its header alone has " + headerBytes);
    }
    storedChecksum = bytesAt(size - CHECKSUM_BYTES, CHECKSUM_BYTES).getInt();
    header = new SafetensorsHeader(keys);
    stripes = new Stripes(size, threads);
  }

  static IOException changed() {
    return new IOException("it changed while being read");
  }

  /** Reads the header and, meanwhile, the rest. Refuses a file that is not as it was written. */
  void verify(HeaderCheck check) throws IOException {
    int checksum =
        stripes.read(
            1 + Stripes.count(dataBytes),
            () -> true,
            (stripe, workspace) -> stripe == 0 ? readHeader(check) : skim(stripe - 1));
    if (checksum != storedChecksum) {
      throw new IOException("it is damaged: its checksum does not match its contents");
    }
  }

  /**
   * Puts sections that the header has into the file's order, and refuses a file that is not made of
   * exactly these and the checksum.
   */
  Layout arrange(List<Section> sections) throws IOException {
    sections.sort(
        Comparator.<Section>comparingLong(section -> header.begin(section.key()))
            .thenComparingLong(Section::bytes));
    long offset = 0;
    for (Section section : sections) {
      offset = checkOffsets(section.key(), offset, section.bytes());
    }
    if (checkOffsets(Keys.CHECKSUM, offset, CHECKSUM_BYTES) != header.dataBytes
        || header.tensorCount != sections.size() + 1) {
      throw SafetensorsHeader.damaged("it has a tensor too many");
    }
    return new Layout(sections);
  }

  /** A look at the elements of an arranged section, ahead of {@link #read}. */
  FileInput peek(Key key) throws IOException {
    Entry entry = header.entry(key);
    return data(entry.begin(), entry.end());
  }

  /** Reads the sections into memory, and checks that they are what was verified. */
  void read(Layout layout, BooleanSupplier admitsHelper) throws IOException {
    int dataShare =
        stripes.read(
            Stripes.count(dataBytes),
            admitsHelper,
            (stripe, workspace) -> {
              long begin = layout.cut(stripe * Stripes.BYTES);
              long end = layout.cut((stripe + 1) * Stripes.BYTES);
              try (FileInput in = data(begin, end)) {
                layout.move(in, begin, end, workspace);
                return Crc32c.share(in.finish(), dataBytes - end);
              }
            });
    if ((headerShare ^ dataShare) != storedChecksum) {
      throw changed();
    }
  }

  private int readHeader(HeaderCheck check) throws IOException {
    try (FileInput in = new FileInput(reads, 0, dataStart)) {
      InputStream stream = new Prefix(in, dataStart);
      stream.skipNBytes(Long.BYTES);
      header.read(stream);
      headerShare = Crc32c.share(in.finish(), dataBytes);
    }
    check.run();
    long excess = size - dataStart - header.dataBytes;
    if (excess < 0) {
      throw truncated("its header describes " + -excess + " more");
    }
    if (excess > 0) {
      throw new IOException("it is damaged: " + excess + " bytes follow its last tensor");
    }
    return headerShare;
  }

  private int skim(long stripe) throws IOException {
    long end = Math.min(dataBytes, (stripe + 1) * Stripes.BYTES);
    try (FileInput in = data(stripe * Stripes.BYTES, end)) {
      return Crc32c.share(in.finish(), dataBytes - end);
    }
  }

  /** Refuses a tensor that does not begin at {@code offset}, and returns where it ends. */
  private long checkOffsets(Key key, long offset, long bytes) throws IOException {
    Entry entry = header.entry(key);
    if (entry.begin() != offset || entry.end() != offset + bytes) {
      throw SafetensorsHeader.damaged("the offsets of \"" + key + "\" are wrong");
    }
    return entry.end();
  }

  private long headerBytes(ByteBuffer opening) throws IOException {
    String text = StandardCharsets.ISO_8859_1.decode(opening.duplicate()).toString();
    if (text.startsWith("version https://git-lfs")) {
      throw new IOException("it is a Git LFS pointer; fetch the file with \"git lfs pull\"");
    }
    Matcher endings = OPENING.matcher(text);
    if (endings.find() && !endings.group(1).equals(LINE_ENDINGS)) {
      throw new IOException(
          "it is damaged: its line endings were converted, as if it were text; copy it again as"
              + " binary, and in Git mark it \"binary\" in .gitattributes");
    }
    if (size <= Long.BYTES) {
      throw truncated("a header needs more");
    }
    if (text.charAt(Long.BYTES) != '{') {
      throw new IOException("it is not a safetensors file, or its start is damaged");
    }
    long bytes = opening.getLong();
    SafetensorsHeader.checkSize(bytes);
    return bytes;
  }

  private FileInput data(long begin, long end) {
    return new FileInput(reads, dataStart + begin, dataStart + end);
  }

  private ByteBuffer bytesAt(long position, int length) throws IOException {
    byte[] bytes = new byte[length];
    try (FileInput in = new FileInput(reads, position, position + length)) {
      in.move(Dtype.U8, bytes, 0, length);
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private IOException truncated(String expectation) {
    return new IOException("it is truncated: it has " + size + " bytes, and " + expectation);
  }

  /** The next bytes of a transfer, as a stream. */
  private static final class Prefix extends InputStream {
    private final FileInput in;
    private long left;

    Prefix(FileInput in, long bytes) {
      this.in = in;
      this.left = bytes;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = (int) Math.min(length, left);
      in.move(Dtype.U8, bytes, offset, count);
      left -= count;
      return count == 0 && length > 0 ? -1 : count;
    }
  }
}
