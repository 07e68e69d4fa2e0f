package dev.lanestep.internal.safetensors;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;

/** Names the files that get mistaken for safetensors, by their first bytes. */
public final class OtherFormats {
  private record Format(String start, String description) {}

  private static final String LFS_POINTER = "version https://git-lfs";
  private static final String CONVERT =
      "which Lanestep does not read; convert it in Python with the safetensors library's save_file";

  private static final List<Format> FORMATS =
      List.of(
          new Format(LFS_POINTER, "a Git LFS pointer; fetch the file with \"git lfs pull\""),
          new Format(
              "PK\\x03\\x04",
              "a ZIP archive, such as a pickle from torch.save or an .npz file, " + CONVERT),
          new Format("\\x80[\\x02-\\x05]", "a Python pickle, " + CONVERT),
          new Format("\\x93NUMPY", "a NumPy .npy file, " + CONVERT),
          new Format("\\x89HDF", "an HDF5 file, " + CONVERT),
          new Format("GGUF", "a GGUF file, " + CONVERT),
          new Format(
              "(?i)\\s*<(!doctype|html|\\?xml)", "a web page; download the raw file instead"),
          new Format(
              "\\{\\s*\"[^\\x00]*$",
              "JSON; Weights.load takes an index if its name ends in .json"));

  private OtherFormats() {}

  /** Throws if this is what Git leaves in the place of a large file. */
  public static void refusePointer(RandomAccessFile file) throws IOException {
    byte[] opening = new byte[LFS_POINTER.length()];
    file.seek(0);
    int count = file.read(opening);
    file.seek(0);
    if (count > 0 && new String(opening, StandardCharsets.ISO_8859_1).equals(LFS_POINTER)) {
      refuse(LFS_POINTER);
    }
  }

  /** Throws if a file that starts with these bytes, one to a character, is of a known format. */
  static void refuse(String opening) throws IOException {
    for (Format format : FORMATS) {
      if (Pattern.compile(format.start).matcher(opening).lookingAt()) {
        throw new IOException("it is not a safetensors file but " + format.description);
      }
    }
  }
}
