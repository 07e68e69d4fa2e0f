/** Safetensors files that end with a checksum, and replacing a file atomically. */
package dev.lanestep.internal.safetensors;
