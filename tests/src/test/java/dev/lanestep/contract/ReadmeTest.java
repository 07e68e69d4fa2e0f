package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeTest {
  @Test
  void theExampleCompilesAndFindsTheMinimum(@TempDir Path folder) throws Exception {
    String example =
        Files.readString(Path.of("../README.md")).split("```java", -1)[1].split("```", -1)[0];
    Path source =
        Files.writeString(
            folder.resolve("Readme.java"),
            "import dev.lanestep.*; public class Readme { public static float[] run() {%s return weights; } }"
                .formatted(example));

    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
        .isZero();

    try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      float[] weights = (float[]) loader.loadClass("Readme").getMethod("run").invoke(null);
      assertThat(weights).containsExactly(new float[] {1, 1}, within(0.01f));
    }
  }
}
