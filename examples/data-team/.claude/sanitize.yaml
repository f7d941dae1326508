sanitization:
  enabled: true
  entities: [US_SSN, EMAIL, PHONE_US, CREDIT_CARD, MRN, DOB]
  exclude_paths:
    - "tests/fixtures/**"
  custom_patterns:
    - name: MEMBER_ID
      regex: 'MBR-\d{7}'
      placeholder: "[MEMBER_ID]"
