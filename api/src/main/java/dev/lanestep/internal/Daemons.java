package dev.lanestep.internal;

import java.util.concurrent.ThreadFactory;

/** Makes the library's threads, which keep neither the JVM nor anything of their starter alive. */
public record Daemons(String name) implements ThreadFactory {
  @Override
  public Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, name, 0, /* inheritThreadLocals= */ false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    return thread;
  }
}
