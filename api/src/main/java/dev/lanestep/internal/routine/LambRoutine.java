package dev.lanestep.internal.routine;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.derived.LambMomentsStep;
import dev.lanestep.kernel.derived.LambMoveStep;

/** LAMB: one pass for the moments and the two norms, and one that moves the weights. */
public final class LambRoutine implements Routine {
  public record Settings(double beta1, double beta2, double epsilon, double weightDecay) {}

  /**
   * A tensor this short keeps its directions, which saves a root and a division. A longer one waits
   * for memory anyway, so it holds a few chunks of them at a time, and works them out again.
   */
  private static final int LONGEST_KEPT = 1 << 18;

  /**
   * Fewer restart the streams from memory too often, and more have left the cache for their norms.
   */
  private static final int CHUNKS_PER_CALL = 4;

  private static final int CHUNKS_PER_MOVE = 32;
  private static final int DIRECTIONS = 0;
  private static final long WORK_PER_WEIGHT = 5;

  private final Site site;
  private final double rate;
  private final Late rootOfRate = new Late();
  private final Stage advance;
  private final Stage moveAsKept;
  private final Stage moveAgain;
  private final Site.Task measure = this::measure;
  private final Site.Task moveBackwards = this::moveBackwards;

  public LambRoutine(Settings settings, Now now, Site site) {
    this.site = site;
    this.rate = now.rate;
    double root = Math.sqrt(BiasCorrection.of(settings.beta2, now.t));
    double correction = root / BiasCorrection.of(settings.beta1, now.t);
    double epsilon = settings.epsilon * root;
    double decay = settings.weightDecay;
    Memory p = site.weights();
    advance =
        site.lastOnGradient(
            new LambMomentsStep(
                settings.beta1,
                now.gain() * (1 - settings.beta1),
                settings.beta2,
                now.gain() * Math.sqrt(1 - settings.beta2),
                correction,
                epsilon,
                decay != 0,
                decay),
            p,
            site.scratch().after(site.state(), site.scratch().window(DIRECTIONS, 1)));
    moveAsKept =
        site.stage(
            new LambMoveStep(false, 0, 0, false, 0, rootOfRate),
            p,
            site.scratch().array(DIRECTIONS));
    moveAgain =
        site.stage(
            new LambMoveStep(true, correction, epsilon, decay != 0, decay, rootOfRate),
            p,
            p,
            site.state());
  }

  @Override
  public long reserve() {
    int length = site.weights().length;
    if (length <= LONGEST_KEPT) {
      site.scratch().reserve(DIRECTIONS, length);
    }
    site.reserveLocal(DIRECTIONS, Math.min(length, CHUNKS_PER_CALL * Chunks.MAX));
    site.scratch().reserveNumbers(2 * Chunks.count(length));
    return WORK_PER_WEIGHT * length;
  }

  @Override
  public void run() {
    Memory p = site.weights();
    int chunks = Chunks.count(p.length);
    site.share(chunks, WORK_PER_WEIGHT * p.length, measure);
    double ofWeights = site.combine(site.scratch().numbers(), 0, chunks);
    double ofDirections = site.combine(site.scratch().numbers(), chunks, 2 * chunks);
    boolean trusted = isUsable(ofWeights) && isUsable(ofDirections);
    double rootOfRatio = trusted ? Math.sqrt(ofWeights) / Math.sqrt(ofDirections) : 1;
    rootOfRate.value = Math.min(Math.sqrt(rate) * rootOfRatio, p.type.max);
    site.noteMove(trusted ? rate * ofWeights : 0);
    if (p.length <= LONGEST_KEPT) {
      site.run(moveAsKept, p, site.scratch().array(DIRECTIONS), Memory.NONE, p.length);
    } else {
      site.share(chunks, WORK_PER_WEIGHT * p.length, moveBackwards);
    }
  }

  private static boolean isUsable(double norm) {
    return norm > 0 && Double.isFinite(norm);
  }

  /** Advances the moments of some chunks, and takes their norms while they are in cache. */
  private void measure(int from, int to, Scratch local, Tiles tiles) {
    Memory p = site.weights();
    Memory g = site.gradient();
    boolean keeps = p.length <= LONGEST_KEPT;
    Memory kept = site.scratch().array(DIRECTIONS);
    double[] norms = site.scratch().numbers();
    int chunks = Chunks.count(p.length);
    for (int first = from, end; first < to; first = end) {
      end = Math.min(to, first + CHUNKS_PER_CALL);
      int at = Chunks.start(first, p.length);
      Memory u = keeps ? kept : local.window(DIRECTIONS, at);
      int count = Chunks.start(end, p.length) - at;
      advance.run(p, at, g, at, local.after(site.state(), u), count, tiles);
      for (int chunk = first; chunk < end; chunk++) {
        norms[chunks + chunk] = site.normOfChunk(u, chunk, p.length, tiles);
        norms[chunk] = site.normOfChunk(p, chunk, p.length, tiles);
      }
    }
  }

  /** Starts at the end, which the first pass has left in cache. */
  private void moveBackwards(int from, int to, Scratch local, Tiles tiles) {
    Memory p = site.weights();
    for (int end = to; end > from; end -= CHUNKS_PER_MOVE) {
      int at = Chunks.start(Math.max(from, end - CHUNKS_PER_MOVE), p.length);
      moveAgain.run(p, at, p, at, site.state(), Chunks.start(end, p.length) - at, tiles);
    }
  }
}
