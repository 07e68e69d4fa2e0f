package dev.lanestep.internal.safetensors;

import dev.lanestep.internal.safetensors.Header.Entry;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * Reads a safetensors file. The constructor reads the header; to trust the data of a file with a
 * checksum, {@link #verify} it, read it from {@link #data}, and then {@link #checkUnchanged}.
 */
public final class SafetensorsReader {
  private static final Pattern OPENING = Pattern.compile("\\{([\r\n]+ [\r\n]+)\"");
  private static final Pattern START = Pattern.compile("(?s).{4}\\x00{4}[{\\s]");
  private static final int OPENING_BYTES = 32;

  private final RandomAccessFile file;
  private final CRC32C crc = new CRC32C();
  private final long size;
  private final long dataStart;
  private final Header header;
  private int storedChecksum;

  public SafetensorsReader(RandomAccessFile file, int longestKey, Header.Visitor visitor)
      throws IOException {
    this.file = file;
    size = file.length();
    dataStart = Long.BYTES + headerBytes(bytesAt(0, Math.min(size, OPENING_BYTES)));
    if (dataStart > size) {
      throw truncated("its header alone needs " + dataStart);
    }
    new FileInput(file, 0, Long.BYTES, crc).drain();
    header = Header.parse(new FileInput(file, Long.BYTES, dataStart, crc), longestKey, visitor);
  }

  /** Opens a file. Not as a channel, which an interrupt would close in the middle of a load. */
  public static RandomAccessFile open(Path path) throws IOException {
    // A pipe could not be read twice, and opening one might never return.
    if (!Files.readAttributes(path, BasicFileAttributes.class).isRegularFile()) {
      throw new IOException("cannot load " + path + ": it is a directory or a device, not a file");
    }
    if (path.getFileSystem().equals(FileSystems.getDefault())) {
      return new RandomAccessFile(path.toFile(), "r");
    }
    Path copy = Files.createTempFile("lanestep", null); // Of a file in a jar, say.
    try (var out = Files.newOutputStream(copy)) {
      Files.copy(path, out);
    } catch (IOException e) {
      Files.delete(copy);
      throw e;
    }
    return new RandomAccessFile(copy.toFile(), "r") {
      @Override
      public void close() throws IOException {
        super.close();
        Files.deleteIfExists(copy);
      }
    };
  }

  /** Refuses a file that is shorter or longer than its header says. */
  public void checkLength() throws IOException {
    long excess = size - dataStart - header.dataBytes;
    if (excess < 0) {
      throw truncated("its header describes " + -excess + " more");
    }
    if (excess > 0) {
      throw new IOException("it is damaged: " + excess + " bytes follow its last tensor");
    }
  }

  /** Refuses a file that is not as it was written, and returns the bytes that its tensors have. */
  public long verify() throws IOException {
    checkLength();
    if (header.checksumAt < 0 || header.checksumAt != header.dataBytes - Integer.BYTES) {
      throw Header.damaged("its last tensor is not the checksum");
    }
    storedChecksum = bytesAt(size - Integer.BYTES, Integer.BYTES).getInt();
    new FileInput(file, dataStart, size - Integer.BYTES, crc).drain();
    if ((int) crc.getValue() != storedChecksum) {
      throw new IOException("it is damaged: its checksum does not match its contents");
    }
    return header.checksumAt;
  }

  /** The bytes of all tensors of a verified file, to be read to their end. */
  public InputStream data() throws IOException {
    crc.reset();
    new FileInput(file, 0, dataStart, crc).drain();
    return new BufferedInputStream(new FileInput(file, dataStart, size - Integer.BYTES, crc));
  }

  /** Throws unless what was read from {@link #data} is what was verified. */
  public void checkUnchanged() throws IOException {
    if ((int) crc.getValue() != storedChecksum) {
      throw changed();
    }
  }

  /** The bytes of one tensor, which no checksum covers. */
  public InputStream peek(Entry entry) {
    return new FileInput(file, dataStart + entry.begin(), dataStart + entry.end(), null);
  }

  public static IOException changed() {
    return new IOException("it changed while being read");
  }

  private long headerBytes(ByteBuffer opening) throws IOException {
    String text = StandardCharsets.ISO_8859_1.decode(opening.duplicate()).toString();
    // A header's length can look like the start of a pickle, but its high bytes are zeros.
    if (!START.matcher(text).lookingAt()) {
      OtherFormats.refuse(text);
    }
    Matcher endings = OPENING.matcher(text);
    if (endings.find() && !endings.group(1).equals(Header.LINE_ENDINGS)) {
      throw new IOException(
          "it is damaged: its line endings were converted, as if it were text; copy it again as"
              + " binary, and in Git mark it \"binary\" in .gitattributes");
    }
    if (size <= Long.BYTES) {
      throw truncated("a header needs more");
    }
    if (text.charAt(Long.BYTES) != '{' && !START.matcher(text).lookingAt()) {
      throw new IOException("it is not a safetensors file, or its start is damaged");
    }
    long bytes = opening.getLong();
    Header.checkSize(bytes);
    return bytes;
  }

  private ByteBuffer bytesAt(long position, long length) throws IOException {
    byte[] bytes = new FileInput(file, position, position + length, null).readAllBytes();
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private IOException truncated(String expectation) {
    return new IOException("it is truncated: it has " + size + " bytes, and " + expectation);
  }
}
