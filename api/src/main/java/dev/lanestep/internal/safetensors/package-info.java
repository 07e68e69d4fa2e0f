/** Safetensors files, with or without a checksum at their end, and replacing a file atomically. */
package dev.lanestep.internal.safetensors;
