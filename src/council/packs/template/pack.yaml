name: starter
description: Project proposals. Replace all of this with your own domain.
subject: proposal
outcome: Within two years it saves more than it cost.  # What a favourable verdict means.

# What a row of your input holds. A column that no field names never reaches a model.
fields:
  summary: {required: true, long: true}
  budget: {type: number, format: usd, min: 0}
  expected_saving: {type: number, format: usd, min: 0, label: Expected saving a year}
  owner_experience: {label: Owner's experience}

# Each persona sees only its own fields, and has its instructions in prompts/<id>.md.
# Word each question so that "yes" is what the persona hopes to find.
personas:
  champion:
    title: Champion
    bias: for
    concludes: [a real benefit, little benefit]
    fields: [summary, expected_saving]
    questions:
      - Does this proposal solve a real problem?
      - Would this proposal clearly help the company?
      - Is the benefit of this proposal convincing?
  sceptic:
    title: Sceptic
    bias: against
    concludes: [a sound plan, likely to fail]
    fields: [summary, owner_experience]
    questions:
      - Is this proposal likely to fail?
      - Is this plan unrealistic?
      - Does this proposal have a serious flaw?
  accountant:
    title: Accountant
    bias: against
    concludes: [it pays for itself, it loses money]
    fields: [budget, expected_saving]
    questions:
      - Is the cost too high for the saving?
      - Would this proposal lose money?
      - Is this a poor use of the budget?

# Opposed personas, and what each state of the pair means. The judge reads these first.
pairs:
  - between: [sceptic, champion]
    both_for: The sceptic finds no flaw, and the champion has a real case.
    both_against: It has flaws, and even the champion has no case.
    first_for: It is harmless, but of little use.
    second_for: The benefit is real, and so is the risk.

verdicts:
  worthwhile:
    meaning: The benefit is real and the plan is sound.
    favourable: true
    action: {0: pilot, 0.7: fund}  # By the least conviction that each needs.
  flawed:
    meaning: The plan is unrealistic or costs more than it brings.
    favourable: false
    action: decline

judge:
  fields: [summary]
