package dev.lanestep;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.lanestep.SafetensorsHeader.Entry;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.WritableByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a safetensors file whose last tensor is a checksum over all the rest. */
final class SafetensorsWriter {
  /** Writes the fields of the metadata, the same ones each time, so that none has to be kept. */
  interface Metadata {
    void write(JsonGenerator json) throws IOException;
  }

  private static final JsonFactory JSON = new JsonFactory();

  private final Metadata metadata;
  private final List<Section> sections;
  private final long jsonBytes;
  private final int padding;

  /** Lays the file out, and refuses one that could not be read back. */
  SafetensorsWriter(Metadata metadata, List<Section> sections) throws IOException {
    this.metadata = metadata;
    // The format allows no gaps, so only this order aligns every tensor, as PyTorch requires.
    this.sections = sections.stream().sorted(Comparator.comparing(Section::dtype)).toList();
    jsonBytes = writeJson(null);
    padding = (int) (-jsonBytes & 7);
    SafetensorsHeader.checkSize(jsonBytes); // The limit is a multiple of 8.
  }

  void write(WritableByteChannel channel, Workspace workspace) throws IOException {
    try (FileOutput out = new FileOutput(channel)) {
      ByteBuffer length = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      out.move(Dtype.U8, length.putLong(jsonBytes + padding).array(), 0, Long.BYTES);
      writeJson(out);
      out.move(Dtype.U8, " ".repeat(padding).getBytes(StandardCharsets.US_ASCII), 0, padding);
      for (Section section : sections) {
        section.move(out, 0, section.bytes(), workspace);
      }
      out.finish();
    }
  }

  /** Streams the header's JSON to {@code out}, if there is one, and returns its length. */
  private long writeJson(@Nullable Transfer out) throws IOException {
    CountingStream stream = new CountingStream(out);
    try (JsonGenerator json = JSON.createGenerator(stream)) {
      json.writeStartObject();
      json.writeRaw(SafetensorsReader.LINE_ENDINGS);
      json.writeObjectFieldStart(SafetensorsHeader.METADATA);
      metadata.write(json);
      json.writeEndObject();
      long offset = 0;
      for (Section section : sections) {
        long end = offset + section.bytes();
        writeEntry(
            json, section.key(), new Entry(section.dtype().name(), section.shape(), offset, end));
        offset = end;
      }
      long end = offset + Integer.BYTES;
      writeEntry(
          json, Keys.CHECKSUM, new Entry(Dtype.U8.name(), List.of(end - offset), offset, end));
      json.writeEndObject();
    }
    return stream.count;
  }

  private static void writeEntry(JsonGenerator json, Key key, Entry entry) throws IOException {
    json.writeObjectFieldStart(key.toString());
    json.writeStringField("dtype", entry.dtype());
    json.writeArrayFieldStart("shape");
    for (long extent : entry.shape()) {
      json.writeNumber(extent);
    }
    json.writeEndArray();
    json.writeFieldName("data_offsets");
    json.writeArray(new long[] {entry.begin(), entry.end()}, 0, 2);
    json.writeEndObject();
  }

  private static final class CountingStream extends OutputStream {
    private final @Nullable Transfer out;
    private long count;

    CountingStream(@Nullable Transfer out) {
      this.out = out;
    }

    @Override
    public void write(int oneByte) throws IOException {
      write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      count += length;
      if (out != null) {
        out.move(Dtype.U8, bytes, offset, length);
      }
    }
  }
}
