package dev.lanestep.internal.safetensors;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;

/**
 * Writes a safetensors file. Unless it is plain, its last tensor is a checksum over all the rest.
 */
public final class SafetensorsWriter<T extends SafetensorsWriter.Described> {
  /** What the header says of a tensor. */
  public interface Described {
    String key();

    Dtype dtype();

    List<Long> shape();
  }

  /** Writes the fields of the metadata, the same ones each time, so that none has to be kept. */
  public interface Metadata {
    void write(JsonGenerator json) throws IOException;
  }

  /** Copies elements of a tensor to the start of a tile. */
  public interface Elements<T> {
    void read(T tensor, int at, int count, Tile tile);
  }

  private final Metadata metadata;
  private final List<T> tensors;
  private final boolean plain;
  private long jsonBytes;

  /** Lays the file out, and refuses one that could not be read back. */
  public SafetensorsWriter(Metadata metadata, List<T> tensors) throws IOException {
    this(metadata, tensors, false);
  }

  /** A plain file has these tensors and no other, as PyTorch's {@code load_state_dict} demands. */
  public SafetensorsWriter(Metadata metadata, List<T> tensors, boolean plain) throws IOException {
    this.metadata = metadata;
    this.plain = plain;
    // The format allows no gaps, so only this order aligns every tensor, as PyTorch requires.
    this.tensors = tensors.stream().sorted(Comparator.comparing(T::dtype)).toList();
    writeJson(
        new OutputStream() {
          @Override
          public void write(int oneByte) {
            jsonBytes++;
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            jsonBytes += length;
          }
        });
    Header.checkSize(jsonBytes); // The limit is a multiple of 8, so padding cannot pass it.
  }

  public void write(OutputStream file, Elements<T> elements) throws IOException {
    var out = new CheckedOutputStream(new BufferedOutputStream(file), new CRC32C());
    int padding = (int) (-jsonBytes & 7);
    out.write(littleEndian(jsonBytes + padding));
    writeJson(out);
    out.write(" ".repeat(padding).getBytes(StandardCharsets.US_ASCII));
    Tile tile = new Tile();
    for (T tensor : tensors) {
      int length = Math.toIntExact(tensor.dtype().bytes(tensor.shape()) / tensor.dtype().bytes);
      for (int at = 0, count; at < length; at += count) {
        count = Math.min(Tile.LENGTH, length - at);
        elements.read(tensor, at, count, tile);
        tile.write(out, tensor.dtype(), count);
      }
    }
    if (!plain) {
      out.write(littleEndian(out.getChecksum().getValue()), 0, Integer.BYTES);
    }
    out.flush();
  }

  private void writeJson(OutputStream out) throws IOException {
    try (JsonGenerator json = Json.FACTORY.createGenerator(out)) {
      json.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET);
      json.writeStartObject();
      json.writeRaw(Header.LINE_ENDINGS);
      json.writeObjectFieldStart(Header.METADATA);
      metadata.write(json);
      json.writeEndObject();
      long offset = 0;
      for (T tensor : tensors) {
        long bytes = tensor.dtype().bytes(tensor.shape());
        writeEntry(json, tensor.key(), tensor.dtype().name(), tensor.shape(), offset, bytes);
        offset += bytes;
      }
      if (!plain) {
        writeEntry(json, Header.CHECKSUM, "U8", List.of(4L), offset, Integer.BYTES);
      }
      json.writeEndObject();
    }
  }

  private static void writeEntry(
      JsonGenerator json, String key, String dtype, List<Long> shape, long offset, long bytes)
      throws IOException {
    json.writeObjectFieldStart(key);
    json.writeStringField("dtype", dtype);
    json.writeArrayFieldStart("shape");
    for (long size : shape) {
      json.writeNumber(size);
    }
    json.writeEndArray();
    json.writeFieldName("data_offsets");
    json.writeArray(new long[] {offset, offset + bytes}, 0, 2);
    json.writeEndObject();
  }

  private static byte[] littleEndian(long value) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
  }
}
