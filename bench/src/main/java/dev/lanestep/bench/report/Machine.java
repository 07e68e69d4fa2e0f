package dev.lanestep.bench.report;

import dev.lanestep.Backend;

/** What must be equal for two runs' ratios to be comparable, as far as a JVM can tell. */
public record Machine(int jdk, String vm, String architecture, int processors, String backend) {
  public static Machine current() {
    return new Machine(
        Runtime.version().feature(),
        System.getProperty("java.vm.name"),
        System.getProperty("os.arch"),
        Runtime.getRuntime().availableProcessors(),
        Backend.describe());
  }
}
