package dev.lanestep.internal.routine;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.derived.AdafactorDirectionStep;
import dev.lanestep.kernel.derived.AdafactorMoveStep;
import java.util.Arrays;

/**
 * Adafactor: after a pass for a matrix's {@link Factors}, one for the norm of the direction, and
 * one that moves the weights. Both work out the direction, a block at a time.
 */
public final class AdafactorRoutine implements Routine {
  /** An {@code epsilon1} of 0 stands for the spacing of the weights' type at 1. */
  public record Settings(
      double beta2Decay,
      double epsilon1,
      double epsilon2,
      double clipThreshold,
      double weightDecay) {}

  /** The two loops for one kind of tensor, and the state in which each weight has a variance. */
  @SuppressWarnings("ArrayRecordComponent") // As loops take it.
  private record Way(Stage direct, Stage move, Memory[] variances) {}

  private static final long WORK_PER_PASS = 2;

  private final Settings settings;
  private final Site site;
  private final double epsilon;
  private final double share;
  private final double relativeRate;
  private final Blocks blocks = new Blocks();
  private final Factors factors;
  private final Late rootOfRate = new Late();
  private final Way factored;
  private final Way ofVectors;
  private final Way ofSingles;
  private final Site.Task measure = onBlocks(this::measureBlock);
  private final Site.Task move = onBlocks(this::moveBlock);

  /** That of the site's tensor. */
  private Way way;

  public AdafactorRoutine(Settings settings, Now now, Site site) {
    this.settings = settings;
    this.site = site;
    double spacing = site.weights().type == ElementType.FLOAT ? Math.ulp(1f) : Math.ulp(1.0);
    epsilon = settings.epsilon1 == 0 ? spacing : settings.epsilon1;
    share = StrictMath.pow((double) now.t, settings.beta2Decay);
    relativeRate = Math.min(now.rate, 1 / Math.sqrt((double) now.t));
    factors = new Factors(site, blocks, now.gain(), share, epsilon);
    factored = way(now);
    ofVectors = way(now, site.state()[2]);
    ofSingles = way(now, site.state()[0], site.state()[1]);
    way = factored;
  }

  private Way way(Now now, Memory... variances) {
    boolean own = variances.length > 0;
    boolean twice = variances.length > 1;
    double gain = now.gain();
    double shrink = 1 - now.rate * settings.weightDecay;
    Memory block = site.scratch().window(Factors.BLOCK, 1);
    return new Way(
        site.stage(
            new AdafactorDirectionStep(
                own, twice, 1 - share, gain * Math.sqrt(share), gain, epsilon),
            block,
            site.gradient(),
            variances),
        site.lastOnGradient(
            new AdafactorMoveStep(own, twice, gain, epsilon, shrink, rootOfRate),
            site.weights(),
            own ? variances[0] : block),
        variances);
  }

  private Site.Task onBlocks(Blocks.Visitor visitor) {
    return (from, to, local, tiles) -> blocks.visit(from, to, visitor, local, tiles);
  }

  @Override
  public long reserve() {
    blocks.cut(site.shape(), site.weights().length);
    factors.reserve();
    site.scratch().reserveNumbers(blocks.parts);
    return 3 * WORK_PER_PASS * site.weights().length;
  }

  @Override
  public void run() {
    Memory p = site.weights();
    blocks.cut(site.shape(), p.length);
    way = blocks.isVector ? ofVectors : blocks.areSingle() ? ofSingles : factored;
    System.arraycopy(site.state(), blocks.isVector ? 2 : 0, way.variances, 0, way.variances.length);
    if (!blocks.areSingle()) {
      factors.advance();
    }
    double[] norms = site.scratch().numbers();
    Arrays.fill(norms, 0, blocks.parts, 0);
    site.share(blocks.parts, WORK_PER_PASS * p.length, measure);
    double root = Math.sqrt(p.length);
    double excess = site.combine(norms, 0, blocks.parts) / root / settings.clipThreshold;
    double rms = site.norm(p, p.length) / root;
    double size = Math.max(settings.epsilon2, Double.isFinite(rms) ? rms : 0) * relativeRate;
    rootOfRate.value = Math.sqrt(size) / Math.sqrt(Math.max(1, excess));
    site.noteMove(size * Math.min(1, excess) * settings.clipThreshold * root);
    site.share(blocks.parts, WORK_PER_PASS * p.length, move);
  }

  private void measureBlock(
      int part, int at, int count, int row, int column, Scratch local, Tiles tiles) {
    if (!blocks.areSingle()) {
      factors.fill(local, count, row, column);
    }
    way.direct.run(
        local.window(Factors.BLOCK, at), at, site.gradient(), at, way.variances, count, tiles);
    double[] norms = site.scratch().numbers();
    double norm = site.normOfChunk(local.array(Factors.BLOCK), 0, count, tiles);
    norms[part] = norms[part] == 0 ? norm : StrictMath.hypot(norms[part], norm);
  }

  private void moveBlock(
      int part, int at, int count, int row, int column, Scratch local, Tiles tiles) {
    if (!blocks.areSingle()) {
      factors.fill(local, count, row, column);
    }
    Memory third = blocks.areSingle() ? way.variances[0] : local.window(Factors.BLOCK, at);
    way.move.run(
        site.weights(), at, site.gradient(), at, local.after(Memory.NONE, third), count, tiles);
  }
}
