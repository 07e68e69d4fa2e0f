package dev.lanestep.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.contract.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;

/** A folder outside the checkout, with a Maven repository of its own. */
final class Sandbox {
  static final Path CHECKOUT = Path.of("..");

  /** Releases come from the developer's cache if it has them; snapshots, as ours are, never do. */
  private static final String CACHE =
      "<id>cache</id><url>%s</url><releases><checksumPolicy>ignore</checksumPolicy></releases>"
          + "<snapshots><enabled>false</enabled></snapshots>";

  private static final String SETTINGS =
      """
      <settings>
        <profiles><profile><id>cache</id>
          <repositories><repository>%1$s</repository></repositories>
          <pluginRepositories><pluginRepository>%1$s</pluginRepository></pluginRepositories>
        </profile></profiles>
        <activeProfiles><activeProfile>cache</activeProfile></activeProfiles>
      </settings>
      """;

  final Path folder;
  final Path repository;
  private final Path settings;

  Sandbox(Path folder) throws IOException {
    this.folder = Files.createDirectories(folder);
    repository = folder.resolve("repository");
    String cache = CACHE.formatted(Path.of(System.getProperty("localRepository")).toUri());
    settings = Files.writeString(folder.resolve("settings.xml"), SETTINGS.formatted(cache));
  }

  /** Copies files and folders of the checkout, without anything that was built there. */
  void copy(String... names) throws IOException {
    for (String name : names) {
      try (Stream<Path> files = Files.walk(CHECKOUT.resolve(name))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          Path relative = CHECKOUT.relativize(file);
          if (!relative.toString().contains(File.separator + "target" + File.separator)) {
            Path copy = folder.resolve(relative);
            Files.createDirectories(copy.getParent());
            Files.copy(file, copy);
          }
        }
      }
    }
  }

  void maven(String... arguments) throws IOException, InterruptedException {
    List<Object> command = new ArrayList<>();
    command.add(OS.WINDOWS.isCurrentOs() ? "mvn.cmd" : "mvn");
    // As the global settings, which leaves the user's own mirrors and proxies in force.
    command.addAll(List.of("-B", "-ntp", "-gs", settings, "-Dmaven.repo.local=" + repository));
    command.addAll(List.of(arguments));
    ProcessBuilder launcher = ChildJvm.launcher(command);
    launcher.environment().putAll(System.getenv()); // Its options may name a proxy.
    ChildJvm maven = ChildJvm.run(folder, launcher);
    assertThat(maven.exitCode()).as("%s%n%s", String.join("\n", maven.out()), maven.err()).isZero();
  }

  /** Runs a tool of the JDK with no options but these. */
  ChildJvm run(List<?> command) throws IOException, InterruptedException {
    return ChildJvm.run(folder, ChildJvm.launcher(command));
  }
}
