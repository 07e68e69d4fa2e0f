package dev.lanestep;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** Reads and rewrites a checkpoint by the documented format, sharing no code with the library. */
final class CheckpointEditor {
  private static final ObjectMapper JSON = new ObjectMapper();

  final ObjectNode header;
  final ObjectNode metadata;
  final int dataStart;
  private final byte[] data;
  private final Path file;

  CheckpointEditor(Path file) throws IOException {
    this.file = file;
    byte[] bytes = Files.readAllBytes(file);
    dataStart = 8 + (int) littleEndian(bytes).getLong();
    header = (ObjectNode) JSON.readTree(bytes, 8, dataStart - 8);
    metadata = (ObjectNode) header.get("__metadata__");
    data = Arrays.copyOfRange(bytes, dataStart, bytes.length);
  }

  static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A writable view of a tensor's bytes. */
  ByteBuffer tensor(String key) {
    int begin = header.get(key).get("data_offsets").get(0).asInt();
    int end = header.get(key).get("data_offsets").get(1).asInt();
    return ByteBuffer.wrap(data).slice(begin, end - begin).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The words of a parameter's line in the metadata. */
  String[] line(String name) {
    return metadata.get("parameter/" + name).asText().split(" ", -1);
  }

  /** A writable view of the packed accumulators, from the start of a parameter's sum or rows. */
  ByteBuffer packed(String dtype, String name) {
    int at = Integer.parseInt(line(name)[dtype.equals("I32") ? 5 : 4]);
    ByteBuffer all = tensor("accumulators." + dtype + ".0");
    return all.position(at * (dtype.equals("F64") ? 8 : 4)).slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  CheckpointEditor set(String key, Object value) {
    metadata.put(key, value.toString());
    return this;
  }

  /** Writes the file back, with a checksum that fits. */
  void write() throws IOException {
    byte[] json = JSON.writeValueAsBytes(header);
    byte[] bytes = new byte[8 + json.length + data.length];
    ByteBuffer out = littleEndian(bytes);
    out.putLong(json.length).put(json).put(data, 0, data.length - 4);
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, out.position());
    out.putInt((int) crc.getValue());
    Files.write(file, bytes);
  }
}
