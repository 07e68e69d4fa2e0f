package dev.lanestep;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.WritableByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a safetensors file whose last tensor is a checksum over all the rest. */
final class SafetensorsWriter {
  private static final JsonFactory JSON = new JsonFactory();

  private final Map<String, String> metadata;
  private final List<Section> sections;
  private final long jsonBytes;
  private final int padding;

  /** Lays the file out, and refuses one that could not be read back. */
  SafetensorsWriter(Map<String, String> metadata, List<Section> sections) throws IOException {
    this.metadata = metadata;
    this.sections = new ArrayList<>(sections);
    // The format allows no gaps, so only this order aligns every tensor, as PyTorch requires.
    this.sections.sort(Comparator.comparing(Section::dtype));
    this.sections.add(Section.CHECKSUM);
    for (String value : metadata.values()) {
      SafetensorsHeader.checkValue(value);
    }
    jsonBytes = writeJson(null);
    padding = (int) (-jsonBytes & 7);
    SafetensorsHeader.checkSize(jsonBytes + padding);
  }

  void write(WritableByteChannel channel) throws IOException {
    FileOutput out = new FileOutput(channel);
    ByteBuffer length = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.move(Dtype.U8, length.putLong(jsonBytes + padding).array(), 0, Long.BYTES);
    writeJson(out);
    out.move(Dtype.U8, " ".repeat(padding).getBytes(StandardCharsets.US_ASCII), 0, padding);
    for (Section section : sections) {
      section.elements().move(out);
    }
    out.finish();
  }

  /** Streams the header's JSON to {@code out}, if there is one, and returns its length. */
  private long writeJson(@Nullable Transfer out) throws IOException {
    CountingStream stream = new CountingStream(out);
    try (JsonGenerator json = JSON.createGenerator(stream)) {
      json.writeStartObject();
      json.writeRaw(SafetensorsReader.LINE_ENDINGS);
      json.writeObjectFieldStart(SafetensorsHeader.METADATA);
      for (Map.Entry<String, String> entry : metadata.entrySet()) {
        json.writeStringField(entry.getKey(), entry.getValue());
      }
      json.writeEndObject();
      long offset = 0;
      for (Section section : sections) {
        writeEntry(json, section, offset);
        offset += section.bytes();
      }
      json.writeEndObject();
    }
    return stream.count;
  }

  private static void writeEntry(JsonGenerator json, Section section, long offset)
      throws IOException {
    json.writeObjectFieldStart(section.key());
    json.writeStringField("dtype", section.dtype().name());
    json.writeArrayFieldStart("shape");
    for (long extent : section.shape()) {
      json.writeNumber(extent);
    }
    json.writeEndArray();
    json.writeFieldName("data_offsets");
    json.writeArray(new long[] {offset, offset + section.bytes()}, 0, 2);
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
