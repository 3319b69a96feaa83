"""Where an output's errors are, and why two outputs differ. docs/compare.md states the rules.

words       splits lines into words, and counts a training text
reference   numbers a test's words, and says what kind each is
profile     counts one output's matches and faults, line by line
figures     turns those counts into rates with intervals
causes      divides the difference between two systems among its causes
phrases     the words and phrases that each side gets right more often
sentences   the lines on which two systems differ most
analyser    puts these together for one test
"""
