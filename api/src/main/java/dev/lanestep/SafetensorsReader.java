package dev.lanestep;

import dev.lanestep.SafetensorsHeader.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads what {@link SafetensorsWriter} wrote, in stages: the header, {@link #verify}, {@link
 * #arrange}, and only then {@link #read}, which alone changes anything.
 */
final class SafetensorsReader {
  /** White space after the header's first brace, which any conversion of line endings alters. */
  static final String LINE_ENDINGS = "\r\n \n";

  private static final Pattern OPENING = Pattern.compile("\\{([\r\n]+ [\r\n]+)\"");
  private static final int OPENING_BYTES = 32;
  private static final int CHECKSUM_BYTES = Integer.BYTES;

  final SafetensorsHeader header;
  private final FileInput.Source source;
  private final long size;
  private final long dataStart;
  private final int storedChecksum;
  private final FileInput firstPass;

  /** Reads the header, of which it keeps the {@code wanted} keys. */
  SafetensorsReader(FileInput.Source source, Predicate<String> wanted, int longestKey)
      throws IOException {
    this.source = source;
    size = source.size();
    long headerBytes = headerBytes(bytesAt(0, (int) Math.min(size, OPENING_BYTES)));
    dataStart = Long.BYTES + headerBytes;
    if (size < dataStart + CHECKSUM_BYTES) {
      throw truncated("its header alone has " + headerBytes);
    }
    storedChecksum = bytesAt(size - CHECKSUM_BYTES, CHECKSUM_BYTES).getInt();
    firstPass = pass();
    firstPass.skip(Long.BYTES);
    header = SafetensorsHeader.read(new Prefix(firstPass, headerBytes), wanted, longestKey);
  }

  /** Reads the rest of the file, and refuses it unless it is as it was written. */
  void verify() throws IOException {
    long excess = size - dataStart - header.dataBytes;
    if (excess < 0) {
      throw truncated("its header describes " + -excess + " more");
    }
    if (excess > 0) {
      throw new IOException("it is damaged: " + excess + " bytes follow its last tensor");
    }
    if (firstPass.finish() != storedChecksum) {
      throw new IOException("it is damaged: its checksum does not match its contents");
    }
  }

  Entry entry(String key) throws IOException {
    Entry entry = header.tensors.get(key);
    if (entry == null) {
      throw SafetensorsHeader.damaged("it lacks \"" + key + "\"");
    }
    return entry;
  }

  /**
   * Sorts sections that the header has into the file's order, and refuses a file that is not made
   * of exactly these and the checksum.
   */
  void arrange(List<Section> sections) throws IOException {
    sections.sort(
        Comparator.comparing(
            section -> Objects.requireNonNull(header.tensors.get(section.key())),
            Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end)));
    long offset = 0;
    for (Section section : sections) {
      offset = checkOffsets(section, offset);
    }
    if (checkOffsets(Section.CHECKSUM, offset) != header.dataBytes
        || header.tensors.size() != sections.size() + 1) {
      throw SafetensorsHeader.damaged("it has a tensor too many");
    }
  }

  /** A look at the elements of an arranged section, ahead of {@link #read}. */
  FileInput peek(String key) throws IOException {
    Entry entry = entry(key);
    return new FileInput(source, dataStart + entry.begin(), dataStart + entry.end());
  }

  /** Reads the arranged sections into memory, and checks that they are what was verified. */
  void read(List<Section> sections) throws IOException {
    FileInput in = pass();
    in.skip(dataStart);
    for (Section section : sections) {
      section.elements().move(in);
    }
    if (in.finish() != storedChecksum) {
      throw new IOException("it changed while being read");
    }
  }

  /** Refuses a section that does not begin at {@code offset}, and returns where it ends. */
  private long checkOffsets(Section section, long offset) throws IOException {
    Entry entry = entry(section.key());
    if (entry.begin() != offset || entry.end() != offset + section.bytes()) {
      throw SafetensorsHeader.damaged("the offsets of \"" + section.key() + "\" are wrong");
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

  /** All that the checksum covers. */
  private FileInput pass() throws IOException {
    return new FileInput(source, 0, size - CHECKSUM_BYTES);
  }

  private ByteBuffer bytesAt(long position, int length) throws IOException {
    byte[] bytes = new byte[length];
    new FileInput(source, position, position + length).move(Dtype.U8, bytes, 0, length);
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
