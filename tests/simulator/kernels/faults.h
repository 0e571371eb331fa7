#pragma once

/// What the kernel `double_tiles` is told to get wrong.
enum class Fault : unsigned char {
  None,
  TooManyBytes,
  TooFewBytes,
  NoBarrierAfterInit,
  NoWait,
  WaitsOnce,
  WrongParity,
  EarlyRefill,
  ExtraLoad,
  NoProxyFence,
  NoBarrierBeforeStore,
  NoWaitForStore,
  NoWaitForLastStore,
  MisalignedTile,
  MisalignedCoordinate,
  NegativeStore,
  LocalMap,
};
