package dev.lanestep;

import java.io.IOException;

/** The values of a checkpoint's metadata, which safetensors holds as strings. */
record CheckpointMetadata(SafetensorsHeader header) {
  /** Refuses what is not a checkpoint, or is one from the future. */
  void checkFormat() throws IOException {
    if (!CheckpointWriter.FORMAT.equals(header.value(Keys.FORMAT))) {
      throw new IOException("it is not a Lanestep checkpoint, or its header is damaged");
    }
    long version = count(Keys.VERSION);
    if (version == 0) {
      throw invalid(Keys.VERSION);
    }
    if (version > CheckpointWriter.VERSION) {
      throw new IOException(
          "it has format version "
              + version
              + ", newer than this release of Lanestep, which reads up to "
              + CheckpointWriter.VERSION);
    }
  }

  String text(Key key) throws IOException {
    String text = header.value(key);
    if (text == null) {
      throw SafetensorsHeader.lacks(key);
    }
    return text;
  }

  boolean flag(Key key) throws IOException {
    return switch (text(key)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw invalid(key);
    };
  }

  /** A whole number, not negative. */
  long count(Key key) throws IOException {
    try {
      long count = Long.parseLong(text(key));
      if (count >= 0) {
        return count;
      }
    } catch (NumberFormatException e) {
      // Refused below.
    }
    throw invalid(key);
  }

  /** A finite number, not negative. */
  double amount(Key key) throws IOException {
    try {
      double amount = Double.parseDouble(text(key));
      if (amount >= 0 && Double.isFinite(amount)) {
        return amount;
      }
    } catch (NumberFormatException e) {
      // Refused below.
    }
    throw invalid(key);
  }

  private IOException invalid(Key key) {
    return SafetensorsHeader.damaged("\"" + key + "\" cannot be \"" + header.value(key) + "\"");
  }
}
