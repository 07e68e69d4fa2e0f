package dev.lanestep.bench.jvm;

import dev.lanestep.Backend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What must be equal for two runs' ratios to be comparable, as far as a JVM can tell. */
public record Machine(int jdk, String vm, String processor, int cores, String backend) {
  private static final Path LINUX_PROCESSORS = Path.of("/proc/cpuinfo");

  public static Machine current() throws IOException {
    return new Machine(
        Runtime.version().feature(),
        System.getProperty("java.vm.name"),
        processorName(),
        Runtime.getRuntime().availableProcessors(),
        Backend.describe());
  }

  public String hardware() {
    return cores + " cores of " + processor;
  }

  private static String processorName() throws IOException {
    String info = Files.exists(LINUX_PROCESSORS) ? Files.readString(LINUX_PROCESSORS) : "";
    String name =
        info.lines()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
    return name
        + (info.contains(" avx512f")
            ? " with AVX-512"
            : info.contains(" avx2") ? " with AVX2" : "");
  }
}
