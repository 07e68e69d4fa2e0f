package dev.lanestep.spark;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;

/**
 * A driver in this JVM, and Spark's own executors in child JVMs of one core each, on loopback. They
 * get Lanestep as a submitted job's executors do: in jars from the driver. A standalone master is
 * not used because its web UI cannot be turned off.
 */
final class ExecutorJvms implements AutoCloseable {
  static final String MASTER = "executor-jvms";

  final JavaSparkContext spark;
  private final Path directory;
  private final List<String> sparkJars = new ArrayList<>();
  private final Map<String, Process> executors = new LinkedHashMap<>();

  /** Schedules on whichever executors connect. Spark finds it as a service. */
  public static final class Manager implements ExternalClusterManager {
    @Override
    public boolean canCreate(String master) {
      return master.equals(MASTER);
    }

    @Override
    public TaskScheduler createTaskScheduler(SparkContext context, String master) {
      return new TaskSchedulerImpl(context);
    }

    @Override
    public SchedulerBackend createSchedulerBackend(
        SparkContext context, String master, TaskScheduler scheduler) {
      return new CoarseGrainedSchedulerBackend(
          (TaskSchedulerImpl) scheduler, context.env().rpcEnv());
    }

    @Override
    public void initialize(TaskScheduler scheduler, SchedulerBackend backend) {
      ((TaskSchedulerImpl) scheduler).initialize(backend);
    }
  }

  /** Starts the driver. The directory takes the jars and the executors' files and logs. */
  ExecutorJvms(SparkConf conf, Path directory) {
    this.directory = directory;
    List<String> ownJars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path path = Path.of(entry);
      if (Files.isDirectory(path) && !entry.isEmpty()) {
        String jar = directory.resolve(ownJars.size() + ".jar").toString();
        ToolProvider.findFirst("jar")
            .orElseThrow()
            .run(System.out, System.err, "cf", jar, "-C", entry, ".");
        ownJars.add(jar);
      } else {
        (path.getFileName().toString().startsWith("lanestep-") ? ownJars : sparkJars).add(entry);
      }
    }
    this.spark = new JavaSparkContext(conf.setJars(ownJars.toArray(String[]::new)));
  }

  /** Starts an executor. Its id is a number, and its host a name for the loopback address. */
  void launch(String id, String host, String... flags) throws IOException {
    Path home = Files.createDirectory(directory.resolve("executor-" + id));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.startsWith("--add-opens"))
        .forEach(command::add);
    command.addAll(List.of(flags));
    command.add("-Djava.io.tmpdir=" + home);
    command.add("org.apache.spark.executor.CoarseGrainedExecutorBackend");
    String port = spark.getConf().get("spark.driver.port");
    command.addAll(List.of("--driver-url", "spark://CoarseGrainedScheduler@127.0.0.1:" + port));
    command.addAll(List.of("--bind-address", "127.0.0.1", "--hostname", host));
    command.addAll(List.of("--app-id", spark.sc().applicationId()));
    command.addAll(List.of("--executor-id", id, "--cores", "1"));
    ProcessBuilder builder = new ProcessBuilder(command).directory(home.toFile());
    builder.environment().put("CLASSPATH", String.join(File.pathSeparator, sparkJars));
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.redirectErrorStream(true).redirectOutput(home.resolve("log").toFile());
    executors.put(id, builder.start());
  }

  /** Waits until the scheduler has every executor that was launched. */
  void awaitExecutors() throws IOException, InterruptedException {
    while (spark.sc().getExecutorIds().size() < executors.size()) {
      for (String id : executors.keySet()) {
        if (!executors.get(id).isAlive()) {
          throw new IOException(Files.readString(directory.resolve("executor-" + id + "/log")));
        }
      }
      Thread.sleep(100);
    }
  }

  /** Ends an executor without warning, as a crash would. */
  void kill(String id) {
    executors.get(id).destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    try {
      spark.stop();
    } finally {
      executors.keySet().forEach(this::kill);
    }
  }
}
