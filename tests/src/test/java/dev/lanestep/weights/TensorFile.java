package dev.lanestep.weights;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Writes and reads safetensors by the format's description, sharing no code with the library. */
final class TensorFile {
  static final ObjectMapper JSON = new ObjectMapper();
  static final List<String> TYPES = List.of("F64", "F32", "F16", "BF16");

  final ObjectNode header;
  private final ByteArrayOutputStream data = new ByteArrayOutputStream();

  TensorFile() {
    header = JSON.createObjectNode();
  }

  TensorFile(byte[] file) throws IOException {
    int length = (int) littleEndian(file).getLong();
    header = (ObjectNode) JSON.readTree(new String(file, 8, length, StandardCharsets.UTF_8));
    data.write(file, 8 + length, file.length - 8 - length);
  }

  static TensorFile read(Path path) throws IOException {
    return new TensorFile(Files.readAllBytes(path));
  }

  static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static int width(String dtype) {
    return Integer.parseInt(dtype.replaceAll("\\D", "")) / 8;
  }

  TensorFile add(String name, String dtype, byte[] bytes, int... shape) {
    ObjectNode entry = header.putObject(name).put("dtype", dtype);
    entry.set("shape", JSON.valueToTree(shape));
    entry.putArray("data_offsets").add(data.size()).add(data.size() + bytes.length);
    data.writeBytes(bytes);
    return this;
  }

  /** Adds an F32 tensor that counts up from {@code first}. */
  TensorFile counting(String name, int first, int... shape) {
    byte[] array = new byte[4 * Arrays.stream(shape).reduce(1, (a, b) -> a * b)];
    ByteBuffer bytes = littleEndian(array);
    for (int value = first; bytes.hasRemaining(); value++) {
      bytes.putFloat((float) value);
    }
    return add(name, "F32", array, shape);
  }

  /** Without padding, as MLX writes it, so that tensors lie at any address. */
  byte[] bytes() throws IOException {
    return withHeader(JSON.writeValueAsString(header));
  }

  byte[] withHeader(String text) {
    byte[] json = text.getBytes(StandardCharsets.UTF_8);
    byte[] file = new byte[8 + json.length + data.size()];
    littleEndian(file).putLong(json.length).put(json).put(data.toByteArray());
    return file;
  }

  Path write(Path path) throws IOException {
    return Files.write(path, bytes());
  }

  double[] values(String name) {
    JsonNode entry = header.get(name);
    String dtype = entry.get("dtype").asText();
    int begin = entry.get("data_offsets").get(0).asInt();
    int end = entry.get("data_offsets").get(1).asInt();
    ByteBuffer bytes = littleEndian(Arrays.copyOfRange(data.toByteArray(), begin, end));
    double[] values = new double[(end - begin) / width(dtype)];
    for (int i = 0; i < values.length; i++) {
      values[i] =
          switch (dtype) {
            case "F64" -> bytes.getDouble();
            case "F32" -> bytes.getFloat();
            case "F16" -> sixteenBits(bytes.getChar(), 10);
            case "BF16" -> sixteenBits(bytes.getChar(), 7);
            default -> throw new AssertionError("weights were read from " + dtype);
          };
    }
    return values;
  }

  /** By the definition of a binary floating-point number. */
  private static double sixteenBits(int bits, int fractionBits) {
    int topExponent = (1 << (15 - fractionBits)) - 1;
    int exponent = (bits >> fractionBits) & topExponent;
    double fraction = (double) (bits % (1 << fractionBits)) / (1 << fractionBits);
    double magnitude =
        exponent == topExponent
            ? (fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN)
            : Math.scalb(Math.min(exponent, 1) + fraction, Math.max(exponent, 1) - topExponent / 2);
    return bits < 0x8000 ? magnitude : -magnitude;
  }
}
