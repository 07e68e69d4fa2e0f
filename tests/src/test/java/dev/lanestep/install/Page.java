package dev.lanestep.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.contract.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An adapter's page of the manual, as a project: its dependencies, and its first program. */
enum Page {
  DJL,
  DL4J,
  TRIBUO,
  SPARK;

  private static final String PROJECTS = "pages";
  private static final String REACTOR =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>trainer</groupId><artifactId>pages</artifactId><version>1</version>
        <packaging>pom</packaging>
        <modules>%s</modules>
      </project>
      """;

  private final String host = name().toLowerCase(Locale.ROOT);

  /** Builds the projects of all pages in one run of Maven. None inherits from another. */
  static void buildAll(Sandbox sandbox) throws IOException, InterruptedException {
    for (Page page : values()) {
      page.write(sandbox);
    }
    String modules =
        Stream.of(values())
            .map(page -> "<module>" + page.host + "</module>")
            .collect(Collectors.joining());
    Files.writeString(sandbox.folder.resolve(PROJECTS + "/pom.xml"), REACTOR.formatted(modules));
    sandbox.maven(
        "--fail-at-end",
        "-f",
        PROJECTS,
        "org.apache.maven.plugins:maven-compiler-plugin:3.14.1:compile",
        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath");
  }

  private void write(Sandbox sandbox) throws IOException {
    Path sources = Files.createDirectories(project(sandbox).resolve("src/main/java"));
    Files.writeString(sources.resolve(mainClass() + ".java"), block("java"));
    String pom = Files.readString(Sandbox.CHECKOUT.resolve("tests/consumer/page-pom.xml"));
    Files.writeString(project(sandbox).resolve("pom.xml"), pom.formatted(host, block("xml")));
  }

  /** Runs the program, with the flags for modules that the page gives. */
  ChildJvm run(Sandbox sandbox) throws IOException, InterruptedException {
    Path target = project(sandbox).resolve("target");
    List<Object> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java"));
    command.add("--add-modules=jdk.incubator.vector");
    command.addAll(List.of("-Dspark.master=local[2]", "-Dspark.ui.enabled=false"));
    Pattern.compile("--add-(opens|exports)=[\\w./]+=ALL-UNNAMED")
        .matcher(text())
        .results()
        .map(MatchResult::group)
        .forEach(command::add);
    String libraries = Files.readString(target.resolve("classpath"));
    command.addAll(List.of("-cp", target.resolve("classes") + File.pathSeparator + libraries));
    command.add(mainClass());

    ProcessBuilder launcher = ChildJvm.launcher(command);
    // Or DJL would contact a cloud metadata address, and Spark would listen on the network.
    launcher.environment().put("DJL_OFFLINE", "true");
    launcher.environment().put("OPT_OUT_TRACKING", "true");
    launcher.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    // On a busy machine the spinning threads of native engines make small operations crawl.
    launcher.environment().put("OMP_WAIT_POLICY", "PASSIVE");
    return ChildJvm.run(project(sandbox), launcher);
  }

  private Path project(Sandbox sandbox) {
    return sandbox.folder.resolve(PROJECTS).resolve(host);
  }

  private String mainClass() throws IOException {
    return find("public (?:final )?class (\\w+)", block("java"));
  }

  private String block(String language) throws IOException {
    return find("(?s)```" + language + "\\R(.*?)```", text());
  }

  private String text() throws IOException {
    return Files.readString(Sandbox.CHECKOUT.resolve("docs/" + host + ".md"));
  }

  private String find(String pattern, String text) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    assertThat(matcher.find()).as("docs/%s.md has %s", host, pattern).isTrue();
    return matcher.group(1);
  }
}
