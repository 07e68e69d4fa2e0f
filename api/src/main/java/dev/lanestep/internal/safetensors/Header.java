package dev.lanestep.internal.safetensors;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Parses the JSON header as a stream and keeps none of it, so a bad one cannot fill the heap. */
public final class Header {
  /** The limit of the format itself. */
  public static final long MAX_BYTES = 100_000_000;

  /** The tensor of four bytes that ends a file: the CRC-32C of all before it. */
  static final String CHECKSUM = "checksum";

  /** The one key that no tensor can have. */
  public static final String METADATA = "__metadata__";

  /** White space after the header's first brace, which any conversion of line endings alters. */
  static final String LINE_ENDINGS = "\r\n \n";

  /** As the longest key, this stands for a header by any tool, with no limit but the format's. */
  public static final int ANY_KEY = Integer.MAX_VALUE;

  /** As in NumPy and PyTorch. */
  private static final int MAX_RANK = 64;

  private static final int MAX_VALUE_CHARS = 4096;

  /** Room for any value or entry, and for what the parser reads ahead. */
  private static final int BYTES_BESIDE_KEY = 1 << 16;

  private static final int BYTES_PER_ESCAPE = 6;

  /** A tensor, with its offsets counted from the end of the header. */
  public record Entry(String dtype, List<Long> shape, long begin, long end) {}

  /** Takes all that a header says, and keeps what it needs. */
  public interface Visitor {
    default void metadata(String key, String value) throws IOException {}

    void tensor(String key, Entry entry) throws IOException;

    /** In another tool's file, the checksum's key may be that of an ordinary tensor. */
    default void checksum(String key, Entry entry) throws IOException {}
  }

  /** Where the last tensor ends, and where the checksum begins. */
  long dataBytes;

  long checksumAt = -1;

  private final Rationed input;
  private final JsonParser json;

  private final boolean anyTool;

  private Header(Rationed input, JsonParser json, boolean anyTool) {
    this.anyTool = anyTool;
    this.input = input;
    this.json = json;
  }

  /** Parses all of {@code in}. Keys much longer than {@code longestKey} may be refused. */
  static Header parse(InputStream in, int longestKey, Visitor visitor) throws IOException {
    Rationed input = new Rationed(in, BYTES_BESIDE_KEY + (long) BYTES_PER_ESCAPE * longestKey);
    var text = new InputStreamReader(input, StandardCharsets.UTF_8.newDecoder());
    try (JsonParser json = Json.FACTORY.createParser(text)) {
      return new Header(input, json, longestKey == ANY_KEY).readAll(visitor);
    } catch (JsonProcessingException e) {
      throw damaged(e.getOriginalMessage());
    } catch (CharacterCodingException e) {
      throw damaged("it is not UTF-8");
    }
  }

  static void checkSize(long bytes) throws IOException {
    if (Long.compareUnsigned(bytes, MAX_BYTES) > 0) {
      throw pastLimit("it has " + Long.toUnsignedString(bytes) + " bytes", MAX_BYTES);
    }
  }

  public static IOException damaged(String fault) {
    return new IOException("its header is damaged: " + fault);
  }

  private Header readAll(Visitor visitor) throws IOException {
    expectNext(JsonToken.START_OBJECT, "an object");
    for (String key; (key = json.nextFieldName()) != null; input.renew()) {
      if (json.nextToken() == JsonToken.VALUE_NULL && key.equals(METADATA)) {
        continue; // As MLX writes it.
      } else if (!json.hasToken(JsonToken.START_OBJECT)) {
        throw unexpected("an object");
      }
      if (key.equals(METADATA)) {
        for (String field; (field = json.nextFieldName()) != null; input.renew()) {
          visitor.metadata(field, readText());
        }
      } else if (key.equals(CHECKSUM)) {
        Entry entry = readEntry(key);
        checksumAt = entry.begin;
        visitor.checksum(key, entry);
      } else {
        visitor.tensor(key, readEntry(key));
      }
    }
    if (json.nextToken() != null) {
      throw damaged("it goes on after its end");
    }
    return this;
  }

  private Entry readEntry(String key) throws IOException {
    String dtype = null;
    List<Long> shape = null;
    List<Long> offsets = List.of();
    for (String field; (field = json.nextFieldName()) != null; ) {
      switch (field) {
        case "dtype" -> dtype = readText();
        case "shape" -> shape = readSizes();
        case "data_offsets" -> offsets = readSizes();
        default -> skipUnknownField();
      }
    }
    if (dtype == null || shape == null || offsets.size() != 2) {
      throw damaged("\"" + key + "\" lacks a dtype, a shape or two offsets");
    }
    dataBytes = Math.max(dataBytes, offsets.get(1));
    return new Entry(dtype, shape, offsets.get(0), offsets.get(1));
  }

  /** The safetensors library ignores such fields, so other tools may add them. */
  private void skipUnknownField() throws IOException {
    if (!anyTool) {
      throw unexpected("dtype, shape or data_offsets");
    }
    json.nextToken();
    json.skipChildren();
  }

  private List<Long> readSizes() throws IOException {
    expectNext(JsonToken.START_ARRAY, "an array");
    List<Long> sizes = new ArrayList<>(2);
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (!json.hasToken(JsonToken.VALUE_NUMBER_INT) || json.getLongValue() < 0) {
        throw unexpected("a size");
      }
      if (sizes.size() == MAX_RANK) {
        throw pastLimit("an array has too many elements", MAX_RANK);
      }
      sizes.add(json.getLongValue());
    }
    return List.copyOf(sizes);
  }

  private String readText() throws IOException {
    expectNext(JsonToken.VALUE_STRING, "a string");
    String text = json.getText();
    if (!anyTool && text.length() > MAX_VALUE_CHARS) {
      throw pastLimit("a value has " + text.length() + " characters", MAX_VALUE_CHARS);
    }
    return text.intern(); // Most values repeat from one tensor to the next.
  }

  private void expectNext(JsonToken token, String expected) throws IOException {
    if (json.nextToken() != token) {
      throw unexpected(expected);
    }
  }

  private IOException unexpected(String expected) {
    long at = json.currentTokenLocation().getCharOffset();
    return damaged("expected " + expected + " near character " + at);
  }

  private static IOException pastLimit(String excess, long limit) {
    return new IOException("its header is past a limit: " + excess + ", of at most " + limit);
  }

  /** Gives the parser only so many bytes for each key, which bounds what it can buffer. */
  private static final class Rationed extends FilterInputStream {
    private final long ration;
    private long taken;

    Rationed(InputStream in, long ration) {
      super(in);
      this.ration = ration;
    }

    void renew() {
      taken = 0;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (taken > ration) {
        throw pastLimit("a key and its value have too many bytes", ration);
      }
      int count = in.read(bytes, offset, length);
      taken += count;
      return count;
    }
  }
}
