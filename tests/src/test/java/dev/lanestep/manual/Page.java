package dev.lanestep.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;

/** A page of the manual, whose blocks of Java run one after another as the body of a method. */
public record Page(String path) {
  static final Path PROJECT = Path.of("..");

  private static final Pattern BLOCK = Pattern.compile("(?s)```java\\R(.*?)```");

  private static final String SOURCE =
      """
      import static org.junit.jupiter.api.Assertions.*;
      import dev.lanestep.*; import dev.lanestep.minimize.*;
      import dev.lanestep.fuzz.*; import dev.lanestep.reference.*;
      import java.nio.*; import java.nio.file.*; import java.util.*;
      %s
      public class Snippets extends %s implements java.util.concurrent.Callable<Object> {
        public Snippets(Path folder) { super(folder); }
        public Object call() throws Exception {
          %s
          return %s;
        }
      }
      """;

  String text() throws IOException {
    return Files.readString(PROJECT.resolve(path));
  }

  List<String> lines() throws IOException {
    return BLOCK.matcher(text()).results().flatMap(block -> block.group(1).lines()).toList();
  }

  /**
   * Compiles and runs the blocks in a folder, and then evaluates an expression.
   *
   * @param reader has what the page leaves to its reader, and a constructor that takes the folder
   */
  public Object run(Path folder, Class<?> reader, String expression) throws Exception {
    var imports =
        lines().stream()
            .collect(
                Collectors.partitioningBy(
                    line -> line.startsWith("import "), Collectors.joining("\n")));
    Path source =
        Files.writeString(
            folder.resolve("Snippets.java"),
            SOURCE.formatted(
                imports.get(true), reader.getCanonicalName(), imports.get(false), expression));
    var errors = new ByteArrayOutputStream();
    int exitCode =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, errors, "-proc:none", "-encoding", "UTF-8", source.toString());
    assertThat(exitCode).as("%s: %s", path, errors.toString(StandardCharsets.UTF_8)).isZero();
    try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      Object snippets = loader.loadClass("Snippets").getConstructor(Path.class).newInstance(folder);
      return ((Callable<?>) snippets).call();
    }
  }
}
